// What each kind of value costs the judge.
import assert from "node:assert/strict";
import { join } from "node:path";
import { idsUpTo, writeExtract } from "./extracts.mjs";
import { inScratch, inSeconds, makeHome, median, table, times } from "./measure.mjs";
import { specOf } from "./shapes.mjs";

const COLUMNS = 8;
const WIDE = { type: "decimal", precision: 26, scale: 18 };

const degrees = (random) => (random / 2 ** 32) * 360 - 180;
const instant = (random) => new Date(1.4e12 + random * 61).toISOString();
const pick = (list) => (random) => list[random % list.length];
const american = (random) => {
  const [year, month, day, hour, minute, second] = instant(random).split(/\D/);
  return `${+month}/${+day}/${year} ${hour % 12 || 12}:${minute}:${second} ${hour < 12 ? "AM" : "PM"}`;
};
const MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split(" ");
const STATES = ["active", "dormant", "closed"];

/** A column's rules, the text for a random number, and the spec's settings. */
export const KINDS = {
  money: [{ type: "decimal", scale: 2 }, (random) => (degrees(random) * 1000).toFixed(2)],
  "money, `1,234.50`": [
    { type: "decimal", scale: 2 },
    (random) => (degrees(random) * 1000).toFixed(2).replace(/(\d)(\d{3}\.)/, "$1,$2"),
  ],
  "wide decimals, 15 places": [WIDE, (random) => degrees(random).toFixed(15)],
  "15 places, rounded to 6": [
    { type: "decimal", scale: 6, extraDigits: "round" },
    (random) => degrees(random).toFixed(15),
  ],
  "integers of 18 digits": [{ type: "integer" }, (random) => `${random}`.padEnd(18, "7")],
  "floats of 17 digits": [{ type: "float" }, (random) => degrees(random) / 7],
  "floats with an exponent": [{ type: "float" }, (random) => (degrees(random) / 7e6).toExponential(8)],
  "text with quotes in it": [{ type: "text" }, (random) => `"The ""${random}"" Inn"`],
  "accented text near its `length`": [{ type: "text", length: 12 }, (random) => `Żółć ${random % 1e7}`],
  "text from a list of `values`": [{ type: "text", values: STATES }, pick(STATES)],
  "text with a `pattern`": [{ type: "text", pattern: "[A-Z]{2}\\d+" }, (random) => `GB${random}`],
  "`nulls` in half the fields": [{ type: "integer" }, (random) => (random % 2 ? random : "NULL"), { nulls: ["NULL"] }],
  "`true` and `false`": [{ type: "boolean" }, pick(["true", "false"])],
  "dates, `31-JAN-2020`": [
    { type: "date" },
    (random) => `${10 + (random % 19)}-${MONTHS[random % 12]}-${2000 + (random % 25)}`,
  ],
  "timestamps with milliseconds": [{ type: "timestamp" }, (random) => instant(random).slice(0, -1)],
  "timestamps in UTC, kept in a `zone`": [{ type: "timestamp", zone: "Europe/Warsaw" }, instant],
  "timestamps, `1/31/2020 1:05:00 PM`": [{ type: "timestamp", format: "M/d/yyyy h:mm:ss a" }, american],
  "text in windows-1250": [{ type: "text" }, (random) => `Żółć ${random}`, { encoding: "windows-1250" }],
};

export function shapeOfKind([{ type, ...rules }, cell, settings]) {
  const columns = Array.from({ length: COLUMNS }, (_, i) => ({
    name: `V${i}`,
    type,
    rules,
    cell: (_, random) => cell(random),
  }));
  const id = { name: "ID", type: "integer", cell: (id) => id };
  return { delimiter: "|", key: ["ID"], columns: [id, ...columns], settings };
}

export async function values({ rows, runs, only }) {
  const count = Math.round(rows / 2);
  const row = table(`\`check\` of ${count.toLocaleString("en")} rows, each with ${COLUMNS} values of one kind`, [
    "values",
    "processor time",
    "÷ money",
  ]);
  let plain;
  for (const [name, kind] of Object.entries(KINDS)) {
    if (plain && !name.includes(only)) continue;
    await inScratch(async (folder) => {
      const shape = shapeOfKind(kind);
      const path = await writeExtract(join(folder, "extract.txt"), { day: 0, shape, ids: idsUpTo(count) });
      const home = makeHome(join(folder, "home"), [specOf(shape)]);
      const checks = Array.from({ length: runs }, () => home.call(["check", "--json", path]));
      assert.deepEqual(JSON.parse(checks[0].stdout).problems, []);
      const seconds = median(checks.map(({ processorSeconds }) => processorSeconds));
      row(name, inSeconds(seconds), times(seconds / (plain ??= seconds)));
    });
  }
}
