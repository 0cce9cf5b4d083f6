// The home's own copy of the skips that it declared, for a target that is restored or lost.
import type { Home } from "../home/home.js";
import { overlaps, rangeWithout, type DateRange } from "../values/date-range.js";
import type { Feed } from "../values/feed.js";
import type { NumberRange } from "../values/slot.js";
import { statement } from "./control.js";

type Skip = Feed & { from: string; to: string; reason: string | null; who: string; at: string };

export function rememberSkip(home: Home, skip: Skip): void {
  statement(home, "INSERT INTO skips VALUES (:entity, :source, :from, :to, :reason, :who, :at)").run(skip);
}

export function skipsOf(home: Home, entity: string): Skip[] {
  return statement<Skip>(home, "SELECT * FROM skips WHERE entity = ?").all(entity);
}

/** In the caller's transaction. A skip that reaches beyond these dates keeps the rest. */
export function forgetSkips(home: Home, { entity, source }: Feed, range: DateRange): void {
  const cut = skipsOf(home, entity).filter((skip) => skip.source === source && overlaps(skip, range));
  const sql = `DELETE FROM skips WHERE entity = ? AND source IS ? AND "from" <= ? AND "to" >= ?`;
  statement(home, sql).run(entity, source, range.to, range.from);
  for (const rest of cut.flatMap((skip) => rangeWithout(skip, range))) rememberSkip(home, rest);
}

type SkippedNumbers = Feed & NumberRange & Pick<Skip, "reason" | "who" | "at">;

export function rememberSkippedNumbers(home: Home, skip: SkippedNumbers): void {
  const sql = "INSERT INTO skipped_numbers VALUES (:entity, :source, :date, :first, :last, :reason, :who, :at)";
  statement(home, sql).run(skip);
}

export function skippedNumbersOf(home: Home, entity: string): SkippedNumbers[] {
  return statement<SkippedNumbers>(home, "SELECT * FROM skipped_numbers WHERE entity = ?").all(entity);
}

export function forgetSkippedNumbers(home: Home, { entity, source }: Feed, { date, first, last }: NumberRange): void {
  const sql = "DELETE FROM skipped_numbers WHERE entity = ? AND source IS ? AND date = ? AND first = ? AND last = ?";
  statement(home, sql).run(entity, source, date, first, last);
}
