// A field's text to its column's value: the one definition of the column rules. `read-columns.ts` only hurries
// past the fields for which the answer is plain.
import { mayLack } from "../../format/text/columns.js";
import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";
import { patternOf } from "../../spec/pattern.js";
import { canonicalText, fromCanonical } from "../../values/canonical.js";
import type { IsoDate, Value } from "../../values/column-type.js";
import { compareValues } from "../../values/compare.js";
import { hasShortYear } from "../../values/date-format.js";
import { isRelativeDate, shiftDate } from "../../values/dates.js";
import { valueParser } from "../../values/parse.js";
import { Refusal } from "../../values/problem.js";
import type { DoubtChecks } from "../../values/reading.js";
import { quoted } from "../../values/text.js";

const MOST_VALUES_SHOWN = 20;
const OTHER_CENTURY =
  " Two-digit years run from 1950 to 2049. For an earlier hundred years, give their first, as in `pivot: 1930`.";

export function boundOf(column: ColumnSpec, end: "min" | "max", fileDate: IsoDate): Value {
  const bound = column[end];
  const isDated = column.type === "date" || column.type === "timestamp";
  if (bound === undefined || !isDated || !isRelativeDate(bound)) return fromCanonical(column, bound ?? null);
  const date = shiftDate(fileDate, bound);
  return column.type === "date" ? date : `${date} ${end === "min" ? "00:00:00" : "23:59:59.999999"}`;
}

/** What is asked of a file that has never loaded, wherever its column leaves the meaning open. */
export function doubtChecks(column: ColumnSpec, fileDate: IsoDate): DoubtChecks {
  const { pivot, max, position, scale = 0, impliedDecimals } = column;
  return {
    shortYearsUntil: pivot === undefined && max === undefined ? shiftDate(fileDate, "+10y") : undefined,
    refusesZeroPadded: position !== undefined && scale > 0 && impliedDecimals === undefined,
  };
}

export function columnRules(
  spec: EntitySpec,
  column: ColumnSpec,
  fileDate: IsoDate,
  checks?: DoubtChecks,
): (text: string) => Value | Refusal {
  const cleanse = cleanser(spec, column);
  const parse = valueParser(column, checks);
  const refuse = valueRules(column, fileDate);
  const needed = `${spec.key.includes(column.sqlName) ? "a key column" : "this column"} needs a value.`;
  const fallback = fromCanonical(column, column.default ?? null);
  // In JSON and XML, a column that a file lacks is empty in each record.
  // A column that has ended may also still be sent, empty.
  const mayBeAbsent = (spec.format !== undefined && mayLack(column, fileDate)) || fileDate > (column.until ?? fileDate);
  const empty = new Refusal("empty", `It is empty, and ${needed}`);
  const whenEmpty = (field: string) => {
    if (fallback !== null || !column.required || mayBeAbsent) return fallback;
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
  const nulls = new Set(column.nulls ?? spec.nulls);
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
  const refusal = (text: string, cause: string, advice = "") =>
    new Refusal(cause, () => `${quoted(text)} is ${cause}.${advice}`);
  const century = hasShortYear(column.format) && column.pivot === undefined ? OTHER_CENTURY : "";

  return (value, text) => {
    if (min !== null && compareValues(value, min) < 0)
      return refusal(text, `below the minimum, ${canonicalText(column, min)}`);
    if (max !== null && compareValues(value, max) > 0)
      return refusal(text, `above the maximum, ${canonicalText(column, max)}`, century);
    if (values && !values.has(value)) return refusal(text, `not one of ${listed}`);
    const fits = !pattern || text === "" || pattern.test(text);
    if (fits === undefined) return tooCostly(text, column.pattern!);
    return fits ? undefined : refusal(text, `not of the pattern ${column.pattern}`);
  };
}

function tooCostly(text: string, pattern: string): Refusal {
  return new Refusal(
    "too costly for the pattern",
    () =>
      `${quoted(text)} could not be checked: the pattern ${pattern} has too many ways to try it. Correct the value if it ` +
      "is wrong. Otherwise write the pattern without look-around, back-references and counts above 1,000: then any value is quick.",
  );
}
