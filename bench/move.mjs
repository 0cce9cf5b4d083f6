// A move from SQLite to PostgreSQL, and from there to another database.
import assert from "node:assert/strict";
import { join } from "node:path";
import { freshDatabase } from "./baselines.mjs";
import { writeSnapshots } from "./extracts.mjs";
import { inMegabytes, inScratch, inSeconds, makeHome, table } from "./measure.mjs";
import { PLAIN, specOf } from "./shapes.mjs";

export async function move({ rows, postgres }) {
  if (!postgres) return console.log("\nmove needs --postgres URL.");
  const size = 10 * rows;
  const row = table(`A move of ${size.toLocaleString("en")} current rows`, ["from", "time", "processor", "memory"]);
  await inScratch(async (folder) => {
    const home = makeHome(join(folder, "home"), [specOf(PLAIN)]);
    for (const day of await writeSnapshots(folder, { shape: PLAIN, rows: size })) home.load(day);
    const versions = home.count("ods.customer_history");
    for (const [from, database] of Object.entries({ SQLite: "bench_gateway", PostgreSQL: "bench_moved" })) {
      const run = home.call(["move", "--to", freshDatabase(postgres, database), "--yes"]);
      assert.equal(home.count("ods.customer_history"), versions);
      row(from, inSeconds(run.seconds), inSeconds(run.processorSeconds), inMegabytes(run.megabytes));
    }
  });
}
