// A read-only share keeps the files that were taken from it, so the home remembers which those are.
import type { Home } from "../home/home.js";
import { statement } from "./control.js";

export function rememberTaken(home: Home, origin: string, signature: string): void {
  statement(home, "INSERT OR REPLACE INTO left_in_inbox VALUES (?, ?)").run(origin, signature);
}

export function wasTaken(home: Home, origin: string, signature: string): boolean {
  return !!statement(home, "SELECT 1 FROM left_in_inbox WHERE origin = ? AND signature = ?").get(origin, signature);
}
