import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { stamped } from "../support/home.js";
import { describeTargets } from "../support/targets.js";
import { homeOn, select, statusesOf } from "./support.js";

const REAL = join(import.meta.dirname, "../../../shared/real");
const SPEC = `entity: SP500
mode: snapshot
key: [Symbol]
calendar: any
due: never
columns:
  Symbol: text
  Security: { type: text, aliases: [Company] }
  GICS Sector: text
  GICS Sub-Industry: text
  Headquarters Location: text
  Date added: text
  CIK: text
  Founded: text
`;
const COLUMNS = "symbol, security, gics_sector, gics_sub_industry, headquarters_location, date_added, cik, founded";

const sorted = (rows: unknown[][]) => rows.map((row) => row.join("|")).sort();

const readSnapshots = () =>
  readdirSync(join(REAL, "sp500"))
    .sort()
    .map((name) => ({ date: name.slice(-14, -4), text: readFileSync(join(REAL, "sp500", name), "utf8") }));

describeTargets("sixty real snapshots", (target) => {
  test.runIf(existsSync(REAL))("give the expected counts, and a history that equals each date's file", async () => {
    const home = await homeOn(target, { "spec/sp500.yaml": SPEC });
    const snapshots = readSnapshots();
    for (const [i, { date, text }] of snapshots.entries())
      home.write(`inbox/${(i * 37) % 60}.csv`, stamped("SP500", date, text.trimEnd().split("\n")));

    const result = home.gateway("run");
    expect(statusesOf(result, 0)).toEqual(Array(60).fill("loaded"));
    const expected: string[][] = parse(readFileSync(join(REAL, "sp500.expected-changes.csv")), { from: 2 });
    const counts = result.json.map(({ date, counts: c }) =>
      [`constituents_${date}.csv`, c.received, c.inserted, c.updated, c.deleted, c.duplicates].map(String),
    );
    expect(counts).toEqual(expected);

    const asOf = (date: string) =>
      `SELECT ${COLUMNS} FROM ods.sp500_history WHERE _valid_from <= '${date}' AND (_valid_to IS NULL OR _valid_to > '${date}')`;
    const tables = await select(
      home.config,
      ...snapshots.map(({ date }) => asOf(date)),
      `SELECT ${COLUMNS} FROM ods.sp500`,
      `SELECT ${COLUMNS} FROM imp.sp500`,
    );
    const files = snapshots.map(({ text }) => sorted(parse(text, { from: 2, trim: true })));
    expect(tables.map(sorted)).toEqual([...files, files.at(-1), files.at(-1)]);
    const opened = expected.reduce((sum, [, , inserted, changed]) => sum + Number(inserted) + Number(changed), 0);
    expect(await home.rows("SELECT count(*) AS n FROM ods.sp500_history")).toEqual([[String(opened)]]);
  });

  test.runIf(existsSync(REAL))("give the same history where the older half is filled in afterwards", async () => {
    const snapshots = readSnapshots();
    async function historyAfter(...batches: (typeof snapshots)[]) {
      const home = await homeOn(target, { "spec/sp500.yaml": SPEC });
      for (const batch of batches) {
        for (const { date, text } of batch) home.drop(`${date}.csv`, "SP500", date, text.trimEnd().split("\n"));
        home.gateway("run");
      }
      const filledIn = statusesOf(home.gateway("replace", "--all", "--yes"), 0);
      expect(filledIn).toEqual(Array(batches.length > 1 ? 60 : 0).fill("loaded"));
      expect(home.gateway("reconcile").status).toBe(0);
      const tables = await select(
        home.config,
        `SELECT ${COLUMNS}, _valid_from, _valid_to, _line FROM ods.sp500_history`,
        `SELECT ${COLUMNS}, _line FROM imp.sp500`,
        `SELECT "date", inserted, updated, deleted FROM ods.gateway_loads WHERE status = 'loaded'`,
      );
      return tables.map(sorted);
    }
    expect(await historyAfter(snapshots.slice(30), snapshots.slice(0, 30))).toEqual(await historyAfter(snapshots));
  });
});
