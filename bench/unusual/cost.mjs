// What comparing a file with its feed's past, and a check of the whole file, add to a load.
import { join } from "node:path";
import { writeSnapshots } from "../extracts.mjs";
import { inScratch, inSeconds, makeHome, median, table } from "../measure.mjs";
import { PLAIN, specOf } from "../shapes.mjs";

const SETTINGS = {
  "`unusual: ignore`": { unusual: "ignore" },
  "the default": {},
  "with a check of the whole file": { checks: { total: { assert: "sum(BALANCE) >= 0" } } },
};

export function unusual({ rows, runs }) {
  return inScratch(async (files) => {
    const days = await writeSnapshots(files, { shape: PLAIN, rows });
    const rounds = Object.fromEntries(Object.keys(SETTINGS).map((name) => [name, []]));
    for (let run = 0; run < runs; run++) {
      for (const [name, settings] of Object.entries(SETTINGS)) {
        await inScratch((folder) => {
          const home = makeHome(join(folder, "home"), [specOf(PLAIN, settings)]);
          rounds[name].push(days.map((day) => home.load(day).processorSeconds));
        });
      }
    }
    const row = table("Unusual files: processor time", ["spec", "first", "daily"]);
    for (const [name, times] of Object.entries(rounds))
      row(name, ...[0, 1].map((day) => inSeconds(median(times.map((round) => round[day])))));
  });
}
