// `gateway run` beside the hand-written way, on the same files, turn about.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { columnsOf, duckdbBaseline, freshDatabase, postgresBaseline, psql, sqliteBaseline } from "./baselines.mjs";
import { writeSnapshots } from "./extracts.mjs";
import {
  inMegabytes,
  inScratch,
  inSeconds,
  isInstalled,
  makeHome,
  median,
  medianSeconds,
  table,
  timed,
  times,
} from "./measure.mjs";
import { PLAIN, SHAPES, specOf } from "./shapes.mjs";

const HEADINGS = ["work", "first: baseline", "gateway", "ratio", "daily: baseline", "gateway", "ratio", "memory"];

function race({ rows, runs, postgres, baseline = sqliteBaseline, shape = PLAIN, settings, ...workload }) {
  return inScratch(async (files) => {
    const days = await writeSnapshots(files, { shape, rows: Math.round(rows * (shape.rowsFactor ?? 1)), ...workload });
    const rounds = [];
    while (rounds.length < runs) {
      await inScratch((folder) => {
        const peer = postgres
          ? postgresBaseline(freshDatabase(postgres, "bench_baseline"), shape)
          : baseline(folder, shape);
        const home = makeHome(
          join(folder, "home"),
          [specOf(shape, settings)],
          postgres && freshDatabase(postgres, "bench_gateway"),
        );
        rounds.push(days.map((day, i) => ({ theirs: peer.load(day, i === 0), ours: home.load(day) })));
        assert.equal(home.count("ods.customer_history"), peer.versions());
      });
    }
    const cells = [0, -1].flatMap((day) => {
      const [theirs, ours] = ["theirs", "ours"].map((side) =>
        median(rounds.map((round) => round.at(day)[side].seconds)),
      );
      return [inSeconds(theirs), inSeconds(ours), `**${times(theirs / ours)}**`];
    });
    return [...cells, inMegabytes(Math.max(...rounds.flat().map(({ ours }) => ours.megabytes)))];
  });
}

async function raceAll(title, options, races) {
  const row = table(title, HEADINGS);
  for (const [name, work] of Object.entries(races))
    if (name.includes(options.only)) row(name, ...(await race({ ...options, ...work })));
}

const ORDERS = {
  "keys in order": {},
  "keys shuffled": { shuffled: true },
  "in order, `import: changes`": { settings: { import: "changes" } },
};

export const sqlite = (options) => raceAll("SQLite", { ...options, postgres: undefined }, ORDERS);

export const duckdb = (options) =>
  isInstalled("duckdb")
    ? raceAll("DuckDB", { ...options, postgres: undefined, baseline: duckdbBaseline }, { "keys in order": {} })
    : console.log("\nDuckDB is left out: it is not installed.");

export const shapes = (options) =>
  raceAll(
    "SQLite, other shapes, keys shuffled",
    { ...options, postgres: undefined, shuffled: true },
    {
      ...Object.fromEntries(Object.entries(SHAPES).map(([name, shape]) => [name, { shape }])),
      "50% of rows changed": { changed: [0.5] },
      // As many closed versions as 365 days of 3% leave.
      "a year of history, half the rows": { changed: [...Array(12).fill(0.9), 0.02], rows: options.rows / 2, runs: 1 },
    },
  );

export async function postgres(options) {
  if (!options.postgres) return console.log("\nPostgreSQL is left out: give --postgres URL.");
  await raceAll("PostgreSQL", options, ORDERS);
  if (!isInstalled("pgloader") || options.only) return;
  await inScratch(async (folder) => {
    const [{ path }] = await writeSnapshots(folder, { shape: PLAIN, rows: options.rows });
    const url = freshDatabase(options.postgres, "bench_baseline");
    const commands = join(folder, "customer.load");
    const form = "truncate, skip header = 2, fields terminated by '|'";
    writeFileSync(commands, `load csv from '${path}' into ${url} target table customer with ${form};`);
    psql(url, `create table customer (${columnsOf(PLAIN)})`);
    const seconds = medianSeconds(options.runs, () => timed("pgloader", ["--root-dir", folder, commands]));
    assert.equal(Number(psql(url, "select count(*) from customer").stdout), options.rows);
    console.log(`\npgloader, the first file into one bare table: ${inSeconds(seconds)}.`);
  });
}
