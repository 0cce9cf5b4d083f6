// The date of a file whose spec takes it from a column.
import { type EntitySpec, findColumn } from "../../spec/entity-spec.js";
import { dateColumnOf } from "../../spec/line-pattern.js";
import type { IsoDate } from "../../values/column-type.js";
import { valueParser } from "../../values/parse.js";
import { type Problem, Refusal, problem } from "../../values/problem.js";
import type { Header, RecordBatch } from "../extract.js";
import { excerpt, fieldText } from "../text/fields.js";
import { cleanserOf } from "./cleansed.js";

export interface GreatestDate {
  add(batch: RecordBatch): void;
  /** The problem says why the column gives no date. */
  found(): { date: IsoDate; line: number } | Problem;
}

/** Most files hold one date in every row, so this spares decoding and parsing it. */
function repeatsRowAbove({ bytes, bounds, width }: RecordBatch, record: number, field: number): boolean {
  const at = record * (width + 1) + field;
  const [start, end, above] = [bounds[at]! + 1, bounds[at + 1]!, bounds[at - width - 1]! + 1];
  if (record === 0 || end - start !== bounds[at - width]! - above) return false;
  for (let offset = 0; start + offset < end; offset++)
    if (bytes[start + offset] !== bytes[above + offset]) return false;
  return true;
}

export function greatestDate(spec: EntitySpec, header: Header): GreatestDate {
  const column = findColumn(spec.columns, dateColumnOf(spec)!)!;
  const field = header.fieldOf[spec.columns.indexOf(column)]!;
  const [cleanse, parse] = [cleanserOf(spec, column), valueParser(column)];
  let greatest: { date: IsoDate; line: number } | undefined;
  let unread: Pick<Problem, "message" | "line" | "value"> | undefined;
  let hasRows = false;

  function add(batch: RecordBatch): void {
    const { lines, malformed } = batch;
    hasRows ||= lines.length + malformed.length > 0;
    unread ??= malformed[0];
    for (let record = 0; field >= 0 && record < lines.length; record++) {
      const text = repeatsRowAbove(batch, record, field) ? "" : cleanse(fieldText(batch, record, field));
      if (text === "") continue;
      const [value, line] = [parse(text), lines[record]!];
      if (value instanceof Refusal) unread ??= { message: value.message, line, value: excerpt(text) };
      else if (String(value).slice(0, 10) > (greatest?.date ?? ""))
        greatest = { date: String(value).slice(0, 10), line };
    }
  }

  function found(): ReturnType<GreatestDate["found"]> {
    if (greatest) return greatest;
    const finding = !hasRows
      ? `it has no rows. If the date truly has none, give the file a manifest line with "gateway stamp".`
      : unread
        ? `no row has a valid one. ${unread.message}`
        : "it is empty in every row. Ask for the file again.";
    const details = { column: column.name, line: unread?.line ?? null, value: unread?.value ?? null, cause: "no date" };
    return problem("manifest-invalid", `The file's date is its greatest ${column.name}, but ${finding}`, details);
  }

  return { add, found };
}
