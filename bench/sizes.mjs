// How time and memory follow the size of a file, a table and a spec.
import assert from "node:assert/strict";
import { join } from "node:path";
import { freshDatabase } from "./baselines.mjs";
import { idsUpTo, randomOf, writeExtract, writeSnapshots } from "./extracts.mjs";
import { inMegabytes, inScratch, inSeconds, makeHome, median, table, times } from "./measure.mjs";
import { PLAIN, specOf } from "./shapes.mjs";

export async function scale({ rows }) {
  const row = table("Size, on SQLite", ["rows", "first", "memory", "daily", "memory"]);
  for (const size of [3 * rows, 10 * rows, 30 * rows]) {
    await inScratch(async (folder) => {
      const days = await writeSnapshots(folder, { shape: PLAIN, rows: size });
      const home = makeHome(join(folder, "home"), [specOf(PLAIN)]);
      const loads = days.map((day) => home.load(day));
      row(
        size.toLocaleString("en"),
        ...loads.flatMap(({ seconds, megabytes }) => [inSeconds(seconds), inMegabytes(megabytes)]),
      );
    });
  }
}

export async function delta({ rows, runs, postgres }) {
  const sizes = [10_000, 10 * rows];
  const row = table("A delta of 1,000 changed rows", [
    "target",
    ...sizes.map((size) => `into ${size.toLocaleString("en")}`),
    "ratio",
  ]);
  for (const server of postgres ? [null, postgres] : [null]) {
    const seconds = [];
    for (const size of sizes) {
      await inScratch(async (folder) => {
        const home = makeHome(
          join(folder, "home"),
          [specOf(PLAIN, { mode: "delta" })],
          server && freshDatabase(server, "bench_gateway"),
        );
        const load = async (day, ids, counts) =>
          home.load({
            path: await writeExtract(join(folder, "day.txt"), { day, shape: PLAIN, ids, versionOf: () => day }),
            counts,
          }).seconds;
        await load(0, idsUpTo(size));
        const spread = (day) => idsUpTo(1000).map((i) => (i * size) / 1000 - (day % 10));
        const taken = [];
        // The first delta empties the import table of the whole first load.
        for (let day = 1; day <= runs + 1; day++) taken.push(await load(day, spread(day), { updated: 1000 }));
        seconds.push(median(taken.slice(1)));
      });
    }
    row(server ? "PostgreSQL" : "SQLite", ...seconds.map(inSeconds), times(seconds[1] / seconds[0]));
  }
}

/** Every row changes every day, which is the most history that a rebuild can have to write for a feed's size. */
export async function history({ postgres }) {
  const lengths = [1000, 2000];
  const row = table("A rebuild of 1,000 rows that all change daily", [
    "target",
    ...lengths.map((days) => `${days.toLocaleString("en")} days`),
    "ratio",
    "memory",
  ]);
  for (const server of postgres ? [null, postgres] : [null]) {
    await inScratch(async (folder) => {
      const home = makeHome(folder, [specOf(PLAIN)], server && freshDatabase(server, "bench_gateway"));
      const rebuilds = [];
      let day = 0;
      for (const days of lengths) {
        for (; day < days; day++) {
          const extract = { day, shape: PLAIN, ids: idsUpTo(1000), versionOf: () => day };
          await writeExtract(join(folder, "inbox", `${day}.txt`), extract);
        }
        home.call(["run", "--json"]);
        rebuilds.push(home.call(["rebuild", "CUSTOMER", "--yes", "--reason", "benchmark"]));
        assert.equal(home.count("ods.customer_history"), 1000 * days);
      }
      const [short, long] = rebuilds.map(({ seconds }) => seconds);
      const engine = server ? "PostgreSQL" : "SQLite";
      row(engine, inSeconds(short), inSeconds(long), times(long / short), inMegabytes(rebuilds[1].megabytes));
    });
  }
}

const shapeOf = (key, columns) => ({
  delimiter: "|",
  key: [key],
  columns: Object.entries(columns).map(([name, [type, cell, rules]]) => ({ name, type, cell, rules })),
});
const currency = (id) => `C${id % 30}`;

export async function lookups({ rows, runs }) {
  const row = table("Two lookups, two derived columns and two checks, on a first load", [
    "parent's rows",
    "without",
    "with",
    "ratio",
  ]);
  const rules = {
    lookups: {
      account: { entity: "ACCOUNT", on: { ACCOUNT_NO: "ACCOUNT_NO" } },
      fx: { entity: "RATE", on: { CURRENCY: "CURRENCY" }, asOf: "BOOKED" },
    },
    derive: {
      ACCOUNT_ID: { type: "integer", from: "account.ACCOUNT_ID" },
      LOCAL: { type: "decimal", scale: 2, from: "round(BALANCE * fx.RATE, 2)" },
    },
    checks: {
      score: { when: "SEGMENT = 'A'", assert: "SCORE between 0 and 100" },
      local: { assert: "LOCAL >= BALANCE" },
    },
  };
  for (const accounts of [rows / 100, rows / 10, rows]) {
    const account = shapeOf("ACCOUNT_NO", {
      ACCOUNT_NO: ["text", (id) => `A${id}`],
      ACCOUNT_ID: ["integer", (id) => id],
    });
    const rate = shapeOf("CURRENCY", {
      CURRENCY: ["text", currency],
      RATE: ["decimal", (id) => `1.${id}5`, { scale: 4 }],
    });
    const more = shapeOf("", {
      ACCOUNT_NO: ["text", (id) => `A${1 + (randomOf(id, 99) % accounts)}`],
      CURRENCY: ["text", currency],
      BOOKED: ["date", () => "2020-01-01"],
    });
    const booking = { ...PLAIN, columns: [...PLAIN.columns, ...more.columns] };
    await inScratch(async (files) => {
      const write = async (entity, shape, count) => ({
        path: await writeExtract(join(files, entity), { entity, day: 0, shape, ids: idsUpTo(count) }),
        counts: { inserted: count },
      });
      const extracts = [
        await write("ACCOUNT", account, accounts),
        await write("RATE", rate, 30),
        await write("CUSTOMER", booking, rows),
      ];
      const parents = [specOf(account, { entity: "ACCOUNT" }), specOf(rate, { entity: "RATE" })];
      const taken = [[], []];
      for (let run = 0; run < 2 * runs; run++) {
        await inScratch((folder) => {
          const home = makeHome(folder, [...parents, specOf(booking, run % 2 ? rules : {})]);
          taken[run % 2].push(extracts.map((extract) => home.load(extract)).at(-1).seconds);
        });
      }
      const [without, withThem] = taken.map(median);
      row(accounts.toLocaleString("en"), inSeconds(without), inSeconds(withThem), times(withThem / without));
    });
  }
}
