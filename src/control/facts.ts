// Single values that a home remembers, such as the target it is bound to.
import type { Home } from "../home/home.js";
import { statement } from "./control.js";

export function readFact<T>(home: Home, name: string): T | null {
  const row = statement<{ value: string }>(home, "SELECT value FROM facts WHERE name = ?").get(name);
  return row ? (JSON.parse(row.value) as T) : null;
}

export function writeFact(home: Home, name: string, value: unknown): void {
  statement(home, "INSERT OR REPLACE INTO facts (name, value) VALUES (?, ?)").run(name, JSON.stringify(value));
}
