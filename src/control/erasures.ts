// What has been erased. It is kept here as well as in the target, so that it outlasts the loss of either.
import { existsSync } from "node:fs";
import type { Home } from "../home/home.js";
import type { Erasure, PinnedLines } from "../values/erasure.js";
import type { Problem } from "../values/problem.js";
import { controlPath, statement, transaction } from "./control.js";
import { selectFiles, type FileRecord } from "./files.js";
import { readJournal, writeJournal } from "./journal.js";

export interface RecordedErasure extends Erasure {
  id: string;
  who: string;
  reason: string | null;
  /** Since when this home has known of it. */
  at: string;
}

const known = new Map<string, { last: number | null; erasures: RecordedErasure[] }>();

/** Oldest first. Every reading of a file asks, so they are parsed only when they have changed. */
export function erasuresOf(home: Home): RecordedErasure[] {
  if (!existsSync(controlPath(home))) return [];
  const last = statement(home, "SELECT max(number) FROM erasures").pluck().get() as number | null;
  if (known.get(home.dir)?.last !== last) {
    const texts = statement(home, "SELECT erasure FROM erasures ORDER BY number").pluck().all() as string[];
    known.set(home.dir, { last, erasures: texts.map((text) => JSON.parse(text) as RecordedErasure) });
  }
  return known.get(home.dir)!.erasures;
}

export function saveErasure(home: Home, erasure: RecordedErasure): void {
  statement(home, "INSERT OR REPLACE INTO erasures (id, erasure) VALUES (?, ?)").run(
    erasure.id,
    JSON.stringify(erasure),
  );
}

/** From this commit on they hold, and whichever command comes next carries them out. Needs the `load` lock. */
export function beginErasures(home: Home, erasures: RecordedErasure[]): void {
  if (erasures.length === 0) return;
  const entities = erasures.map(({ entity }) => entity);
  transaction(home, () => {
    for (const erasure of erasures) saveErasure(home, erasure);
    const searched = "DELETE FROM searched_files WHERE entity = '' OR entity IN (SELECT value FROM json_each(?))";
    statement(home, searched).run(JSON.stringify(entities));
    writeJournal(home, { erasing: [...new Set([...(readJournal(home).erasing ?? []), ...entities])], wiping: true });
  });
}

/** The files of these entities, or of none that is known, that have not been searched as they now are. */
export function unsearchedFiles(home: Home, entities: string[]): FileRecord[] {
  const clause = `WHERE status <> 'arriving' AND (entity IS NULL OR entity IN (SELECT value FROM json_each(?)))
    AND NOT EXISTS (SELECT 1 FROM searched_files AS s WHERE s.fileId = files.id
      AND s.entity = coalesce(files.entity, '') AND s.status = files.status AND s.size = files.size) ORDER BY id`;
  return selectFiles(home, clause, JSON.stringify(entities));
}

export function markSearched(home: Home, { id, entity, status, size }: FileRecord): void {
  statement(home, "INSERT OR REPLACE INTO searched_files VALUES (?, ?, ?, ?)").run(id, entity ?? "", status, size);
}

/** A line with no `code` opened a version. Any other was rejected. */
export type Pin = { fileKey: string; line: number } & Partial<Pick<Problem, "code" | "column">>;

export function pinLines(home: Home, pins: Pin[]): void {
  const insert = statement(home, "INSERT OR IGNORE INTO pinned_lines VALUES (?, ?, ?, ?)");
  transaction(home, () => {
    for (const { fileKey, line, code = null, column = null } of pins) insert.run(fileKey, line, code, column);
  });
}

export function pinnedLines(home: Home, fileKey: string): PinnedLines | undefined {
  const sql = `SELECT line, code, "column" FROM pinned_lines WHERE fileKey = ?`;
  const pins = statement<PinnedLines["rejected"][number]>(home, sql).all(fileKey);
  if (pins.length === 0) return undefined;
  return { opened: pins.flatMap(({ line, code }) => (code ? [] : line!)), rejected: pins.filter(({ code }) => code) };
}

export function recordCopy(home: Home, digest: string): void {
  statement(home, "INSERT OR IGNORE INTO erased_copies VALUES (?)").run(digest);
}

export function hasWrittenCopy(home: Home, digest: string): boolean {
  return statement(home, "SELECT 1 FROM erased_copies WHERE digest = ?").get(digest) !== undefined;
}
