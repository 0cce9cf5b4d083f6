// What it costs to send the same rows in many files.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { idsUpTo, writeExtract } from "./extracts.mjs";
import { inMegabytes, inScratch, inSeconds, makeHome, median, table } from "./measure.mjs";
import { PLAIN, specOf } from "./shapes.mjs";

const PARTS = 100;
const SMALL_FILES = 10_000;

export async function deliveries(options) {
  await parts(options);
  await smallFiles();
}

async function parts({ rows, runs }) {
  const row = table(`A snapshot in ${PARTS} parts`, ["load", "one file", "memory", "in parts", "memory", "ratio"]);
  const spec = specOf(PLAIN, { manifest: { name: "{date}-{part}of{parts}.txt" } });
  await inScratch(async (folder) => {
    const ids = idsUpTo(rows);
    for (const day of [0, 1]) {
      const versionOf = (id) => (id % 50 === 0 ? day : 0);
      for (const count of [1, PARTS]) {
        mkdirSync(join(folder, `${day}-${count}`));
        for (let part = 0; part < count; part++) {
          const name = count === 1 ? "whole.txt" : `2020010${day + 1}-${part + 1}of${count}.txt`;
          const own = ids.slice((part * rows) / count, ((part + 1) * rows) / count);
          await writeExtract(join(folder, `${day}-${count}`, name), { day, shape: PLAIN, ids: own, versionOf });
        }
      }
    }
    const taken = { 1: [[], []], [PARTS]: [[], []] };
    for (let run = 0; run < runs; run++) {
      for (const count of [1, PARTS]) {
        await inScratch((dir) => {
          const home = makeHome(dir, [spec]);
          for (const day of [0, 1]) {
            cpSync(join(folder, `${day}-${count}`), join(dir, "inbox"), { recursive: true });
            const load = home.call(["run", "--json"]);
            assert.equal(JSON.parse(load.stdout).counts.received, rows);
            taken[count][day].push(load);
          }
        });
      }
    }
    for (const [day, name] of ["first", "daily"].entries()) {
      const [whole, cut] = [1, PARTS].map((count) => ({
        seconds: median(taken[count][day].map(({ seconds }) => seconds)),
        megabytes: Math.max(...taken[count][day].map(({ megabytes }) => megabytes)),
      }));
      const cells = [whole, cut].flatMap(({ seconds, megabytes }) => [inSeconds(seconds), inMegabytes(megabytes)]);
      row(name, ...cells, `${(cut.seconds / whole.seconds).toFixed(2)}x`);
    }
  });
}

async function smallFiles() {
  const row = table(`${SMALL_FILES.toLocaleString("en")} files of 20 rows, in one feed`, [
    "files a date",
    "time",
    "files a second",
    "memory",
  ]);
  for (const daily of [100, SMALL_FILES]) {
    await inScratch(async (folder) => {
      const home = makeHome(folder, [specOf(PLAIN, { mode: "delta", sequence: "daily" })]);
      for (let at = 0; at < SMALL_FILES; at++) {
        const ids = idsUpTo(20).map((id) => id + 10 * at);
        const extract = { day: Math.floor(at / daily), shape: PLAIN, ids, versionOf: () => at };
        const path = await writeExtract(join(folder, "inbox", `${at}.txt`), extract);
        writeFileSync(path, readFileSync(path, "utf8").replace(/^\w+\|[\d-]+/, `$&#${(at % daily) + 1}`));
      }
      const { seconds, megabytes } = home.call(["run", "--json"]);
      assert.equal(home.count("ods.gateway_loads"), SMALL_FILES);
      row(daily.toLocaleString("en"), inSeconds(seconds), Math.round(SMALL_FILES / seconds), inMegabytes(megabytes));
    });
  }
}
