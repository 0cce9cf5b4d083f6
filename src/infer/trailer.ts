// Tells a file's trailer lines from its last records.
import type { SampleRecord } from "./sample.js";
import { filledCount } from "./shape.js";
import { countOf, type Facts, partsOf } from "./stated-patterns.js";

const KEYWORD = /^\W*(trailer|trl|tlr|footer|eof|end of|(grand )?totals?|(record|row) ?count|count|file creat\w+)\b/i;
const MARKER = /^\W*(trailer|trl|totals?)\W*$/i;
/** From here on, a last row that holds only the number of rows above it is no accident. */
const NO_COINCIDENCE = 20;

/** How many of the last records are no data. One that is merely cut short is data, and a fault. */
export function countTrailers(last: SampleRecord[], above: Pick<Facts, "rows" | "others">, width: number): number {
  for (let first = 0; first < last.length; first++) {
    const counted = { ...above, rows: above.rows + first };
    if (last.slice(first).every((record) => isTrailer(record, counted, width))) return last.length - first;
  }
  return 0;
}

function isTrailer(record: SampleRecord, counted: Pick<Facts, "rows" | "others">, width: number): boolean {
  const { fields, text = "" } = record;
  if (record.isTrailer) return true;
  const { rows } = counted;
  const [first = ""] = fields;
  const isRagged = fields.length !== width;
  const isAlone = filledCount(fields) === 1 && first !== "" && (width > 2 || isRagged);
  const counts = (loosely: boolean) =>
    partsOf({ fields, text }).some((part, at) => at % 2 === 1 && countOf(part, counted, loosely));
  const statesCount = counts(false);
  if (MARKER.test(first) && ((/^\W*total/i.test(first) ? statesCount : counts(true)) || filledCount(fields) < width))
    return true;
  if (KEYWORD.test(first)) return isAlone || isRagged;
  if (isRagged && (/^[TZ]+$/.test(first) ? counts(true) : /^9+$/.test(first) && statesCount)) return true;
  if (width === 1 && /^(T|TRL|TRAILER) *\d+$/.test(first) && counts(true)) return true;
  if (statesCount && isAlone) return isRagged || rows >= NO_COINCIDENCE;
  return isAlone && /\p{L}[ :].*\d/u.test(first) && (isRagged || first.includes(":"));
}
