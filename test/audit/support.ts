import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect } from "vitest";
import { makeHome, stamped } from "../support/home.js";
import { administer, type Target } from "../support/targets.js";

export type AuditHome = Awaited<ReturnType<typeof homeOn>>;

/** A home with these specs, by name, on a fresh target or else on SQLite. */
export async function homeOn(target: Target | null, specs: Record<string, string>) {
  const home = makeHome(Object.fromEntries(Object.entries(specs).map(([name, text]) => [`spec/${name}.yaml`, text])));
  const fresh = await target?.fresh(home.dir);
  if (fresh?.yaml) home.write("gateway.yaml", fresh.yaml);

  /** Offers files, each a feed, a date and its lines, and returns what became of them. */
  function offer(...files: [feed: string, date: string, ...lines: string[]][]) {
    const paths = files.map(([feed, date, ...lines]) =>
      home.write(`sent/${feed}-${date}.txt`, stamped(feed, date, lines)),
    );
    const result = home.gateway("load", ...paths);
    expect(result.stderr).toBe("");
    return result.json;
  }

  return {
    ...home,
    offer,
    /** The same, for files that must load. */
    load(...files: Parameters<typeof offer>) {
      const outcomes = offer(...files);
      expect(outcomes.filter(({ status }) => status !== "loaded")).toEqual([]);
      return outcomes;
    },
    /** Changes the target behind the gateway's back. Each statement names one area's tables, as `ods.x` or `imp.x`. */
    async byHand(...statements: string[]) {
      if (fresh && fresh.config.engine !== "sqlite") return void (await administer(fresh.config.url, ...statements));
      for (const statement of statements) {
        const db = new Sqlite(join(home.dir, "data", statement.includes("imp.") ? "import.db" : "ods.db"));
        db.exec(statement.replace(/\b(ods|imp)\./g, "")).close();
      }
    },
    /** A query's rows as arrays. */
    rows: (sql: string) => home.query(sql).map((row) => Object.values(row)),
  };
}
