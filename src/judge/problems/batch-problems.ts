import type { RecordBatch } from "../../format/extract.js";
import { recordDetails, recordText } from "../../format/text/fields.js";
import { Intent } from "../../values/fingerprint.js";
import { problem, type Problem, type ProblemCode, type ProblemGroup, type Refusal } from "../../values/problem.js";
import { recordInWords } from "../../values/words.js";

type Level = ProblemGroup["level"];

/** How much of a batch's problems anyone will read. Past that they are only counted, which is much quicker. */
export interface Wanted {
  /** How many more of each level the report can list. */
  room: Record<Level, number>;
  /** Whether the file may still load, so that every problem must be kept for the rejects table. */
  all: boolean;
}

export interface RowFault {
  row: number;
  code: ProblemCode;
  column: string | null;
  value: string | null;
  refusal: Refusal;
  level: Level;
}

export interface BatchProblems {
  groups: ProblemGroup[];
  /** In line order. Those that the report has room for carry their record's details. */
  problems: Problem[];
  /** The whole text of each line that has a problem, where all are wanted. */
  records: Map<number, string>;
  rejected: number;
  /** Rejected rows whose key cannot be trusted. */
  keyless: number;
  /** Rows that have a warning and are not rejected. */
  warned: number;
}

export function countInGroup(groups: Map<string, ProblemGroup>, group: ProblemGroup): ProblemGroup {
  const name = `${group.code}\0${group.column}\0${group.cause}\0${group.level}`;
  const known = groups.get(name);
  if (known) known.count += group.count;
  else groups.set(name, group);
  return known ?? group;
}

export function groupOf({ code, column, cause, level }: Problem): ProblemGroup {
  return { code, column, cause: cause ?? null, level: level ?? "reject", count: 1 };
}

function originOf({ origins, lines }: RecordBatch, row: number): string {
  if (!origins || origins.lines[row] === lines[row]) return "";
  return recordInWords(origins.numbers[row]!, origins.path, origins.lines[row]!);
}

export function batchProblems(
  batch: RecordBatch,
  faults: RowFault[],
  intents: Uint8Array,
  wanted: Wanted,
): BatchProblems {
  const groups = new Map<string, ProblemGroup>();
  const records = new Map<number, string>();
  const warned = new Set<number>();
  const room = { ...wanted.room };
  const problems = batch.malformed.slice(0, wanted.all ? undefined : room.reject);
  for (const malformed of batch.malformed) countInGroup(groups, groupOf(malformed));

  if (wanted.all || room.reject > 0 || room.warn > 0) faults.sort((a, b) => a.row - b.row);
  const lastGroups = new Map<string | null, ProblemGroup>();
  for (const { row, code, column, value, refusal, level } of faults) {
    const { cause } = refusal;
    const line = batch.lines[row]!;
    // A column's faults are mostly alike.
    const last = lastGroups.get(column);
    if (last?.code === code && last.cause === cause && last.level === level) last.count++;
    else lastGroups.set(column, countInGroup(groups, { code, column, cause, level, count: 1 }));
    if (intents[row]! < Intent.rejected) warned.add(line);
    const isListed = room[level]-- > 0;
    if (!isListed && !wanted.all) continue;
    const details = { line, column, value: value?.slice(0, 1000) ?? null, cause, ...(level === "warn" && { level }) };
    const message = originOf(batch, row) + refusal.message;
    problems.push(problem(code, message, isListed ? { ...details, ...recordDetails(batch, row) } : details));
    if (wanted.all && !records.has(line)) records.set(line, recordText(batch, row));
  }
  if (batch.malformed.length > 0) problems.sort((a, b) => a.line! - b.line!);

  let [rejected, keyless] = [batch.malformed.length, batch.malformed.length];
  for (let row = 0; faults.length > 0 && row < intents.length; row++) {
    if (intents[row]! >= Intent.rejected) rejected++;
    if (intents[row] === Intent.keyless) keyless++;
  }
  return { groups: [...groups.values()], problems, records, rejected, keyless, warned: warned.size };
}
