import Sqlite from "better-sqlite3";
import { onTestFinished } from "vitest";
import type { TestHome } from "../support/home.js";

export const FX_SPEC = `entity: FX
mode: snapshot
key: [CURRENCY]
due: never
columns:
  CURRENCY: text
  RATE: { type: decimal, scale: 4 }
`;

export const ACCOUNT_SPEC = `entity: ACCOUNT
mode: delta
key: [ID]
due: never
columns:
  ID: integer
  BALANCE: { type: decimal, scale: 2 }
`;

export const setSecret = (home: TestHome, name: string, user: string, secret: string) =>
  home.exec(["creds", "set", name, "--user", user], { input: `${secret}\n` });

/** A source database in the home, for `sqlite:core.db`. */
export function sqliteSource(home: TestHome, script: string): Sqlite.Database {
  const db = new Sqlite(home.path("core.db")).exec(script);
  onTestFinished(() => void db.close());
  return db;
}

export const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);
