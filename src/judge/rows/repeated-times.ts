// When the clocks go back, a `zone` turns two instants into one time. In a key, one row would take the other's place.
// A table does not record which of the two it holds. So where files add to each other, only the first may ever enter it.
// A snapshot is the whole set, and needs refusing only if it holds both.
import type { RecordBatch } from "../../format/extract.js";
import { recordDetails, recordText } from "../../format/text/fields.js";
import type { ColumnSpec } from "../../spec/entity-spec.js";
import { Intent, INTENT_WORD, KEY_WORDS, WORDS } from "../../values/fingerprint.js";
import { problem, Refusal, type Problem } from "../../values/problem.js";
import type { Occurrence } from "../../values/reading.js";
import { quoted } from "../../values/text.js";
import { groupOf, type BatchProblems, type RowFault } from "../problems/batch-problems.js";

/** A key's field whose instant is at a time that the zone's clocks show twice. */
export interface RepeatedTime {
  row: number;
  column: ColumnSpec;
  text: string;
  occurrence: Occurrence;
}

/** A row that has such fields, with what to report if its key turns out to be another instant's too. */
export interface RepeatedRow {
  row: number;
  /** The names of its columns that are at a second occurrence. */
  seconds: string;
  problem: Problem;
  record: string;
}

const CAUSE = "a time that the clocks show twice";
/** Some 30 MB. Past this many keys in repeated hours, every further second occurrence is refused. */
const MOST_REMEMBERED = 500_000;

function messageOf({ column, text }: RepeatedTime): string {
  return (
    `${quoted(text)} is in the hour that a clock change repeats in ${column.zone}. The clocks show that time twice, so in ` +
    "the key two rows would become one. Set `zone: UTC` on the column, and rebuild the entity if it has loaded before."
  );
}

export function secondOccurrences(times: RepeatedTime[]): RowFault[] {
  return times
    .filter(({ occurrence }) => occurrence === "second")
    .map((time) => {
      const refusal = new Refusal(CAUSE, () => messageOf(time));
      return { row: time.row, code: "bad-value", column: time.column.name, value: time.text, refusal, level: "reject" };
    });
}

/** In line order, without the rows that are rejected anyway. */
export function listRepeatedRows(batch: RecordBatch, times: RepeatedTime[], intents: Uint8Array): RepeatedRow[] {
  const rows = new Map<number, RepeatedRow>();
  for (const time of times) {
    const { row, column, text, occurrence } = time;
    if (intents[row]! >= Intent.rejected) continue;
    if (!rows.has(row)) {
      const details = { line: batch.lines[row]!, column: column.name, value: text, cause: CAUSE };
      const found = problem("bad-value", messageOf(time), { ...details, ...recordDetails(batch, row) });
      rows.set(row, { row, seconds: "", problem: found, record: recordText(batch, row) });
    }
    if (occurrence === "second") rows.get(row)!.seconds += ` ${column.sqlName}`;
  }
  return [...rows.values()].sort((a, b) => a.row - b.row);
}

/** The result takes a file's judged batches in order, and rejects each row whose key an earlier row has at another instant. */
export function mergedKeysRejecter() {
  const secondsByKey = new Map<string, string>();
  return (judged: BatchProblems & { fingerprints: Int32Array; repeatedRows: RepeatedRow[] }): void => {
    const { fingerprints, problems } = judged;
    const listed = problems.length;
    for (const { row, seconds, problem, record } of judged.repeatedRows) {
      const { buffer, byteOffset } = fingerprints.subarray(row * WORDS);
      const key = Buffer.from(buffer, byteOffset, 4 * KEY_WORDS).toString("latin1");
      if (!secondsByKey.has(key) && secondsByKey.size < MOST_REMEMBERED) secondsByKey.set(key, seconds);
      if ((secondsByKey.get(key) ?? "") === seconds) continue;
      fingerprints[row * WORDS + INTENT_WORD] = Intent.keyless;
      judged.rejected++;
      judged.keyless++;
      judged.groups.push(groupOf(problem));
      judged.records.set(problem.line!, record);
      problems.push(problem);
    }
    if (problems.length > listed) problems.sort((a, b) => a.line! - b.line!);
  };
}
