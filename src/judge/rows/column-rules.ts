// A field's text to its column's value: the one definition of the column rules. `read-column.ts` only hurries
// past the fields for which the answer is plain.
import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";
import { patternOf } from "../../spec/pattern.js";
import { canonicalText, fromCanonical } from "../../values/canonical.js";
import type { IsoDate, Value } from "../../values/column-type.js";
import { compareValues } from "../../values/compare.js";
import { isRelativeDate, shiftDate } from "../../values/dates.js";
import { valueParser } from "../../values/parse.js";
import { Refusal } from "../../values/problem.js";
import { quoted } from "../../values/text.js";

const MOST_VALUES_SHOWN = 20;

export function boundOf(column: ColumnSpec, end: "min" | "max", fileDate: IsoDate): Value {
  const bound = column[end];
  const isDated = column.type === "date" || column.type === "timestamp";
  if (bound === undefined || !isDated || !isRelativeDate(bound)) return fromCanonical(column, bound ?? null);
  const date = shiftDate(fileDate, bound);
  return column.type === "date" ? date : `${date} ${end === "min" ? "00:00:00" : "23:59:59.999999"}`;
}

export function columnRules(
  spec: EntitySpec,
  column: ColumnSpec,
  fileDate: IsoDate,
): (text: string) => Value | Refusal {
  const cleanse = cleanser(spec, column);
  const parse = valueParser(column);
  const refuse = valueRules(column, fileDate);
  const needed = `${spec.key.includes(column.sqlName) ? "a key column" : "this column"} needs a value.`;
  const fallback = fromCanonical(column, column.default ?? null);
  const empty = new Refusal("empty", `It is empty, and ${needed}`);
  const whenEmpty = (field: string) => {
    if (fallback !== null || !column.required) return fallback;
    return field.trim() === ""
      ? empty
      : new Refusal("empty", `The spec reads ${quoted(field)} as no value, and ${needed}`);
  };

  return (field) => {
    const text = cleanse(field);
    const value = text === "" ? whenEmpty(field) : parse(text);
    return value === null || value instanceof Refusal ? value : (refuse(value, text) ?? value);
  };
}

export function trimSpaces(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && (text[start] === " " || text[start] === "\t")) start++;
  while (end > start && (text[end - 1] === " " || text[end - 1] === "\t")) end--;
  return text.slice(start, end);
}

/** Gives the empty text for NULL. */
function cleanser(spec: EntitySpec, column: ColumnSpec): (text: string) => string {
  const keepsQuotedSpaces = column.type === "text" && !spec.key.includes(column.sqlName);
  const nulls = new Set(spec.nulls);
  const stripped =
    column.strip &&
    new RegExp(`[${[...column.strip].map((c) => `\\u{${c.codePointAt(0)!.toString(16)}}`).join("")}]`, "gu");
  const map = column.map && new Map(column.map);
  return (field) => {
    let text = keepsQuotedSpaces ? field : trimSpaces(field);
    if (nulls.size > 0 && nulls.has(text)) text = "";
    if (stripped) {
      const rest = text.replace(stripped, "");
      if (rest !== text) text = trimSpaces(rest);
    }
    return map?.has(text) ? (map.get(text) ?? "") : text;
  };
}

function valueRules(
  column: ColumnSpec,
  fileDate: IsoDate,
): (value: NonNullable<Value>, text: string) => Refusal | undefined {
  const [min, max] = [boundOf(column, "min", fileDate), boundOf(column, "max", fileDate)];
  const values = column.values && new Set(column.values.map((text) => fromCanonical(column, text)));
  const listed =
    column.values?.slice(0, MOST_VALUES_SHOWN).join(", ") + (values && values.size > MOST_VALUES_SHOWN ? ", …" : "");
  const pattern = column.pattern === undefined ? undefined : patternOf(column.pattern);
  const refusal = (text: string, cause: string) => new Refusal(cause, () => `${quoted(text)} is ${cause}.`);

  return (value, text) => {
    if (min !== null && compareValues(value, min) < 0)
      return refusal(text, `below the minimum, ${canonicalText(column, min)}`);
    if (max !== null && compareValues(value, max) > 0)
      return refusal(text, `above the maximum, ${canonicalText(column, max)}`);
    if (values && !values.has(value)) return refusal(text, `not one of ${listed}`);
    if (pattern && text !== "" && !pattern.test(text)) return refusal(text, `not of the pattern ${column.pattern}`);
    return undefined;
  };
}
