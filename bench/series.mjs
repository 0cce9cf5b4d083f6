// Two months of one snapshot feed. The baselines load a file at a time, and the gateway finds them all in its inbox.
import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { basename, join } from "node:path";
import { duckdbBaseline, sqliteBaseline } from "./baselines.mjs";
import { writeSnapshots } from "./extracts.mjs";
import { inMegabytes, inScratch, inSeconds, isInstalled, makeHome, median, table, times } from "./measure.mjs";
import { SHAPES, specOf } from "./shapes.mjs";

const DAYS = 60;
const COMMANDS = [["run"], ["rebuild", "CUSTOMER", "--yes"], ["reconcile"]];

function round(folder, shape, days) {
  const peers = [sqliteBaseline, duckdbBaseline].map((baseline) => baseline(folder, shape));
  const theirs = peers.map((peer) => days.reduce((sum, day, i) => sum + peer.load(day, i === 0).seconds, 0));
  const home = makeHome(join(folder, "home"), [specOf(shape)]);
  for (const { path } of days) copyFileSync(path, join(home.dir, "inbox", basename(path)));
  const ours = COMMANDS.map((command) => home.call(command));
  for (const peer of peers) assert.equal(home.count("ods.customer_history"), peer.versions());
  return { theirs, ours };
}

export async function series({ rows, runs }) {
  if (!isInstalled("duckdb")) return console.log("\nThe series is left out: DuckDB is not installed.");
  const row = table(`${DAYS} days`, ["command", "gateway", "sqlite3", "ratio", "DuckDB", "ratio", "memory"]);
  const shape = SHAPES["every field quoted"];
  await inScratch(async (files) => {
    const days = await writeSnapshots(files, { shape, rows: rows / 20, changed: Array(DAYS - 1).fill(0.001) });
    const rounds = [];
    while (rounds.length < runs) rounds.push(await inScratch((folder) => round(folder, shape, days)));
    for (const [at, [name]] of COMMANDS.entries()) {
      const seconds = median(rounds.map(({ ours }) => ours[at].seconds));
      const peers = [0, 1].map((peer) => median(rounds.map(({ theirs }) => theirs[peer])));
      const megabytes = Math.max(...rounds.map(({ ours }) => ours[at].megabytes));
      const beside = peers.flatMap((theirs) => [inSeconds(theirs), `**${times(theirs / seconds)}**`]);
      row(`\`${name}\``, inSeconds(seconds), ...beside, inMegabytes(megabytes));
    }
  });
}
