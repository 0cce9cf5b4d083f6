// The home's own copy of the skips that it declared, for a target that is restored or lost.
import type { Home } from "../home/home.js";
import type { Feed } from "../values/feed.js";
import { statement } from "./control.js";

type Skip = Feed & { from: string; to: string; reason: string | null; who: string; at: string };

export function rememberSkip(home: Home, skip: Skip): void {
  statement(home, "INSERT INTO skips VALUES (:entity, :source, :from, :to, :reason, :who, :at)").run(skip);
}

export function skipsOf(home: Home, entity: string): Skip[] {
  return statement<Skip>(home, "SELECT * FROM skips WHERE entity = ?").all(entity);
}
