import type { EntitySpec } from "../entity-spec.js";
import type { SpecFile } from "./spec-file.js";

/** `layout` is the rest of the spec. */
export function readEscape(file: SpecFile, layout: EntitySpec): Pick<EntitySpec, "escape" | "escapeStyle"> {
  const { escape, escapeStyle } = file.value;
  const { delimiter = "|,;", quote, columns } = layout;
  if (escape === undefined) {
    if (escapeStyle) throw file.errorAt(["escapeStyle"], "escapeStyle needs an escape. Add escape: '\\'.");
    return {};
  }
  const refuse = (message: string) => file.errorAt(["escape"], message);
  if (escape === quote) throw refuse("a quote that is written twice needs no escape. Remove escape.");
  if (!/^[!-/:-@[-`{-~]$/.test(escape) || delimiter.includes(escape))
    throw refuse("escape must be one sign that is not in the delimiter. For a backslash, write escape: '\\'.");
  if (columns[0]!.position) throw refuse("fixed-width records have no escapes. Remove it, or the columns' positions.");
  if (escapeStyle !== "csv" && /^[a-z\d]/i.test(delimiter))
    throw refuse("a delimiter that starts with a letter or digit cannot be escaped. Add escapeStyle: csv.");
  if (escapeStyle === "csv" && quote === null)
    throw file.errorAt(["escapeStyle"], "escapeStyle: csv is for escapes within quotes. Remove it, or quote: none.");
  return { escape, ...(escapeStyle && { escapeStyle }) };
}
