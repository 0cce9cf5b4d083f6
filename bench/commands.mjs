// Every command that reads or writes rows, on a small feed and a large one.
import assert from "node:assert/strict";
import { join } from "node:path";
import { columnsOf } from "./baselines.mjs";
import { idsUpTo, writeExtract, writeSnapshots } from "./extracts.mjs";
import {
  inMegabytes,
  inScratch,
  inSeconds,
  isInstalled,
  makeHome,
  medianSeconds,
  table,
  timed,
  times,
} from "./measure.mjs";
import { PLAIN, specOf } from "./shapes.mjs";

const CSV_PARSE = `
  import { createReadStream } from "node:fs";
  import { parse } from "csv-parse";
  createReadStream(process.argv[1]).pipe(parse({ delimiter: "|", from_line: 3, relax_column_count: true })).resume();`;

export function check({ rows, runs }) {
  return inScratch(async (folder) => {
    const [{ path }] = await writeSnapshots(folder, { shape: PLAIN, rows });
    const home = makeHome(join(folder, "home"), [specOf(PLAIN)]);
    const row = table(`Reading ${rows.toLocaleString("en")} rows`, ["reader", "time", "÷ gateway check"]);
    const ours = medianSeconds(runs, () => home.call(["check", path]));
    const show = (name, seconds) => row(name, inSeconds(seconds), times(seconds / ours));
    show("`gateway check`", ours);
    show(
      "csv-parse, merely parsing",
      medianSeconds(runs, () =>
        timed(process.execPath, ["--input-type=module", "-e", CSV_PARSE, path], { cwd: import.meta.dirname }),
      ),
    );
    if (!isInstalled("duckdb")) return;
    const read = `create table t (${columnsOf(PLAIN)}); copy t from '${path}' (delimiter '|', skip 2, header false, auto_detect false)`;
    show(
      "DuckDB, a typed read into memory",
      medianSeconds(runs, () => timed("duckdb", ["-c", read])),
    );
  });
}

async function timeCommands(folder, rows) {
  const days = await writeSnapshots(folder, { shape: PLAIN, rows, changed: [0.02, 0.02] });
  const home = makeHome(join(folder, "home"), [specOf(PLAIN)]);
  const [out, plain] = [join(folder, "out.txt"), join(folder, "plain.txt")];
  const write = (name, day, more) =>
    writeExtract(join(folder, name), { day, shape: PLAIN, ids: idsUpTo(rows), ...more });
  const allBad = {
    ...PLAIN,
    columns: PLAIN.columns.map((column) =>
      column.type === "date" ? { ...column, cell: (id) => `PUBLIC ${id}` } : column,
    ),
  };
  timed("sh", ["-c", 'tail -n +2 "$0" > "$1"', days[0].path, plain]);
  const daily = days.map((day) => home.load(day)).at(-1);
  const correction = home.load({ path: await write("correction.txt", 1) }, 1);
  return {
    "`run`, a daily snapshot": daily,
    "`run`, every row bad": home.load({ path: await write("bad.txt", 3, { shape: allBad }) }, 1),
    "`check`": home.call(["check", days[0].path]),
    "`stamp`": home.call(["stamp", plain, "--entity", "CUSTOMER", "--date", "2020-01-01", "-o", out]),
    "`spec infer`": home.call(["spec", "infer", plain, "--entity", "CUSTOMER"]),
    "`status`": home.call(["status"], { status: 1 }),
    "`history`": home.call(["history", "CUSTOMER", "77"]),
    "`query`, every row as JSON": home.call(["query", "--json", "select * from ods.customer"], {
      // A child's peak memory starts at its parent's, so this process must stay small.
      stdio: ["pipe", "ignore", "pipe", "pipe"],
    }),
    "`export`": home.call(["export", "CUSTOMER", "-o", out]),
    "`reconcile`, three days": home.call(["reconcile"]),
    "`report`": home.call(["report", "-o", join(folder, "audit.xlsx")]),
    "`replace`, the second of three days": home.call([
      "replace",
      String(correction.id),
      "--yes",
      "--reason",
      "benchmark",
    ]),
    "`rebuild`, three days": home.call(["rebuild", "CUSTOMER", "--yes", "--reason", "benchmark"]),
  };
}

export async function commands({ rows }) {
  const small = await inScratch((folder) => timeCommands(folder, 1000));
  const large = await inScratch((folder) => timeCommands(folder, rows));
  const row = table("Commands, one run each", ["command", "1,000 rows", `${rows.toLocaleString("en")} rows`, "memory"]);
  for (const [name, { seconds, megabytes }] of Object.entries(large))
    row(name, inSeconds(small[name].seconds), inSeconds(seconds), inMegabytes(megabytes));
}

export function backlog({ rows, runs }) {
  const [feeds, days] = [200, Math.ceil(rows / 20_000)];
  return inScratch(async (folder) => {
    const entities = Array.from({ length: feeds }, (_, i) => `FEED_${i}`);
    const home = makeHome(
      folder,
      entities.map((entity) => specOf(PLAIN, { entity })),
    );
    for (let file = 0; file < feeds * days; file++) {
      const day = Math.floor(file / feeds);
      const extract = {
        entity: entities[file % feeds],
        day,
        shape: PLAIN,
        ids: idsUpTo(20),
        versionOf: (id) => (id % 10 ? 0 : day),
      };
      await writeExtract(join(folder, "inbox", `${file}.txt`), extract);
    }
    const { seconds, megabytes } = home.call(["run", "--json"]);
    assert.equal(home.count("ods.gateway_loads"), feeds * days);
    const row = table(`A backlog of ${(feeds * days).toLocaleString("en")} files of 20 rows, in ${feeds} feeds`, [
      "files a second",
      "memory",
      "`status` afterwards",
    ]);
    row(
      Math.round((feeds * days) / seconds),
      inMegabytes(megabytes),
      inSeconds(medianSeconds(runs, () => home.call(["status"]))),
    );
  });
}
