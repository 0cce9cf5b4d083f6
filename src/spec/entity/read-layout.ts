// How a spec's files are laid out: separators, encoding, and what stands in for a manifest line.
import { readingPattern, withDay } from "../../values/date-format.js";
import type { ColumnSpec, EntitySpec } from "../entity-spec.js";
import { isStatedInside } from "../line-pattern.js";
import { readRecords } from "./read-records.js";
import { checkAt, type SpecFile } from "./spec-file.js";

type Layout = Pick<
  EntitySpec,
  | "delimiter"
  | "quote"
  | "encoding"
  | "header"
  | "sheet"
  | "member"
  | "records"
  | "nulls"
  | "hash"
  | "signedBy"
  | "manifest"
>;

type Manifest = NonNullable<EntitySpec["manifest"]>;

const DELIMITERS = new Map(
  Object.entries({ tab: "\t", "\\t": "\t", pipe: "|", comma: ",", semicolon: ";", space: " " }),
);

export function readLayout(file: SpecFile, columns: ColumnSpec[]): Layout {
  const { encoding, header, sheet, member, nulls, hash, signedBy, manifest } = file.value;
  const delimiter = DELIMITERS.get(file.value.delimiter?.toLowerCase() ?? "") ?? file.value.delimiter;
  const quote = file.value.quote === "none" ? null : file.value.quote;
  if (delimiter !== undefined && !/^[^\r\n\0\p{Cs}]{1,8}$/u.test(delimiter)) {
    const message = `delimiter must be one to eight characters in quotes, such as ";" or "~|~", or tab.`;
    throw file.errorAt(["delimiter"], message);
  }
  if (quote !== null && (!/^[!-~]$/.test(quote) || delimiter?.includes(quote))) {
    throw file.errorAt(["quote"], `quote must be one character other than the delimiter, such as "'", or none.`);
  }
  if (delimiter !== undefined && columns[0]!.position) {
    throw file.errorAt(["delimiter"], "fixed-width records have no delimiter. Remove it, or the columns' positions.");
  }
  if (manifest) checkManifest(file, manifest);
  const share = { sheet, member, records: readRecords(file, columns) };
  return { delimiter, quote, encoding: encoding.toLowerCase(), header, ...share, nulls, hash, signedBy, manifest };
}

function checkManifest(file: SpecFile, { name, sidecar }: Manifest): void {
  const { sources, signedBy, hash } = file.value;
  const refuse = (setting: string, message: string) => file.errorAt(["manifest", setting], message);
  if (sidecar !== undefined) {
    const parts = placeholders(file, ["sidecar"], sidecar, /^name$/, "{name}");
    if (parts.length !== 1 || sidecar === "{name}" || /[\\/]/.test(sidecar)) {
      throw refuse("sidecar", 'manifest.sidecar must add to the name of the data file: "{name}.ctl".');
    }
  }
  if (name === undefined) return;

  if (/[\\/]/.test(name)) throw refuse("name", "manifest.name is a file's name, without a folder.");
  const parts = placeholders(file, ["name"], name, /^(date(:.+)?|source)$/, "{date:yyyyMMdd}, {source}");
  const dates = parts.filter((part) => part !== "source");
  if (dates.length > 1) throw refuse("name", "manifest.name has two dates. Put * for the one that does not count.");
  const format = dates[0]?.slice("date:".length);
  if (format) checkAt(file, ["manifest", "name"], () => readingPattern(withDay(format)));
  const hasSources = sources !== undefined && sources !== "none";
  if (parts.includes("source") && !hasSources) throw refuse("name", "manifest.name has {source}, so add sources.");
  if (sidecar !== undefined) return;

  if (dates.length === 0 && !isStatedInside(file.value, "date")) {
    throw refuse("name", "nothing gives the file's date. Put {date:yyyyMMdd} in manifest.name, or add a sidecar.");
  }
  if (hasSources && !parts.includes("source") && !isStatedInside(file.value, "source"))
    throw refuse("name", "with sources, manifest.name needs {source}.");
  if (signedBy !== undefined || hash === "required") {
    throw file.errorAt([signedBy ? "signedBy" : "hash"], "files without a manifest line need a sidecar for a hash.");
  }
}

function placeholders(file: SpecFile, path: PropertyKey[], pattern: string, allowed: RegExp, list: string): string[] {
  const parts = [...pattern.matchAll(/\{([^{}]*)\}/g)].map((match) => match[1]!);
  const unknown = parts.find((part) => !allowed.test(part));
  if (unknown === undefined) return parts;
  throw file.errorAt(
    ["manifest", ...path],
    `manifest.${String(path[0])} cannot have {${unknown}}. It may have ${list}.`,
  );
}
