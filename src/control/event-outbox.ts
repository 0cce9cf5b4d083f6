// The events that the hook has yet to accept. Each is its file as it was when it was decided, whatever came after.
import type { Home } from "../home/home.js";
import type { Problem } from "../values/problem.js";
import { statement } from "./control.js";
import { findingsOf } from "./findings.js";

export interface QueuedEvent<File> {
  id: number;
  record: File;
  /** Without messages or values. */
  findings: { problems: Problem[]; groups: { count: number }[] };
}

/** In the caller's transaction, once the file's findings are saved. */
export function queueEvent(home: Home, record: { id: number }): void {
  const { problems, groups } = findingsOf(home, record.id);
  const findings = {
    problems: problems.map(({ code, file, line, level }) => ({
      code,
      message: "",
      file,
      line,
      column: null,
      value: null,
      level,
    })),
    groups: groups.map(({ count }) => ({ count })),
  };
  statement(home, "INSERT INTO event_outbox (event) VALUES (?)").run(JSON.stringify({ record, findings }));
}

export function oldestEvent<File>(home: Home): QueuedEvent<File> | undefined {
  const row = statement<{ id: number; event: string }>(home, "SELECT * FROM event_outbox ORDER BY id LIMIT 1").get();
  return row && { id: row.id, ...JSON.parse(row.event) };
}

export function markEventSent(home: Home, id: number): void {
  statement(home, "DELETE FROM event_outbox WHERE id = ?").run(id);
}

export function countEvents(home: Home): number {
  return statement<number>(home, "SELECT count(*) FROM event_outbox").pluck().get()!;
}
