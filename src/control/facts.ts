// Single values that a home remembers, such as the target it is bound to.
import type { Home } from "../home/home.js";
import { statement, transaction } from "./control.js";

export function readFact<T>(home: Home, name: string): T | null {
  const row = statement<{ value: string }>(home, "SELECT value FROM facts WHERE name = ?").get(name);
  return row ? (JSON.parse(row.value) as T) : null;
}

export function writeFact(home: Home, name: string, value: unknown): void {
  statement(home, "INSERT OR REPLACE INTO facts (name, value) VALUES (?, ?)").run(name, JSON.stringify(value));
}

/** Puts every earlier quick transaction on the disk, by a durable commit. That needs something to write. */
export function flushQuickTransactions(home: Home): void {
  transaction(home, () => writeFact(home, "movedAt", new Date()));
}
