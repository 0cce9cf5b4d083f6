// The same rows in each format, beside delimited text.
import assert from "node:assert/strict";
import { closeSync, copyFileSync, openSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileWriter, ParquetWriter } from "hyparquet-writer";
import { randomOf } from "./extracts.mjs";
import { fixedWidth, mainframe } from "./fixed-width.mjs";
import { inMegabytes, inScratch, inSeconds, makeHome, median, table, times } from "./measure.mjs";
import { PLAIN, specOf } from "./shapes.mjs";
import { asWorkbook } from "./workbook.mjs";

const ROWS_A_WRITE = 10_000;
const ROWS_A_GROUP = 100_000;
const NAMES = PLAIN.columns.map(({ name }) => name);

/** Each batch is an array of rows, and each row its values as text. An empty one is NULL. */
function* batchesOf(rows) {
  const rowOf = (id) => PLAIN.columns.map(({ cell }, at) => String(cell(id, randomOf(id, at), 0)));
  for (let first = 1; first <= rows; first += ROWS_A_WRITE)
    yield Array.from({ length: Math.min(ROWS_A_WRITE, rows - first + 1) }, (_, at) => rowOf(first + at));
}

function asText(recordOf, { start = "", between = "\n", end = "\n" } = {}) {
  return (path, batches) => {
    const fd = openSync(path, "w");
    let before = start;
    for (const batch of batches) {
      writeFileSync(fd, before + batch.map(recordOf).join(between));
      before = between;
    }
    writeFileSync(fd, end);
    closeSync(fd);
  };
}

const isNumber = PLAIN.columns.map(({ type }) => type === "integer" || type === "decimal");
const member = (text, at) => `"${NAMES[at]}":${text === "" ? "null" : isNumber[at] ? text : JSON.stringify(text)}`;
const object = (row) => `{${row.map(member).join()}}`;
const element = (row) => `<row>${row.map((text, at) => `<${NAMES[at]}>${text}</${NAMES[at]}>`).join("")}</row>`;

/** For each type, its column in a Parquet file, and the value that a text stands for. */
const IN_PARQUET = {
  text: [{ type: "BYTE_ARRAY", converted_type: "UTF8" }, String],
  integer: [{ type: "INT64" }, BigInt],
  decimal: [{ type: "INT64", converted_type: "DECIMAL", precision: 15, scale: 2 }, Number],
  date: [{ type: "INT32", converted_type: "DATE" }, (text) => new Date(text)],
};

function asParquet(path, batches) {
  const kinds = PLAIN.columns.map(({ type }) => IN_PARQUET[type]);
  const columns = NAMES.map((name, at) => ({ name, repetition_type: "OPTIONAL", ...kinds[at][0] }));
  const file = new ParquetWriter({
    writer: fileWriter(path),
    schema: [{ name: "schema", num_children: columns.length }, ...columns],
  });
  const group = [];
  function endGroup() {
    const rows = group.splice(0);
    const dataAt = (at) => rows.map((row) => (row[at] === "" ? null : kinds[at][1](row[at])));
    file.write({ columnData: NAMES.map((name, at) => ({ name, data: dataAt(at) })), rowGroupSize: ROWS_A_GROUP });
  }
  for (const batch of batches) if (group.push(...batch) >= ROWS_A_GROUP) endGroup();
  endGroup();
  file.finish();
}

/** `settings` go into the spec, and `write(path, batches)` makes the file. The others are measured against the first. */
const FORMATS = {
  delimited: { write: asText((row) => row.join("|"), { start: `${NAMES.join("|")}\n` }) },
  "escapes, long separator": {
    settings: { delimiter: "~|~", escape: "\\", quote: "none", header: false },
    write: asText((row) => row.map((text) => text || "\\N").join("~|~")),
  },
  "fixed width": fixedWidth(PLAIN.columns),
  "EBCDIC, packed": mainframe(PLAIN.columns),
  workbook: { write: asWorkbook(PLAIN.columns) },
  "JSON Lines": { settings: { format: "json" }, write: asText(object) },
  "JSON, on one line": {
    settings: { format: "json", records: { path: "data.items" } },
    write: asText(object, { start: '{"data":{"items":[', between: ",", end: "]}}" }),
  },
  Parquet: { write: asParquet },
  XML: {
    settings: { format: "xml", records: { path: "rows/row" } },
    write: asText(element, { start: '<?xml version="1.0"?>\n<rows>\n', end: "\n</rows>\n" }),
  },
};

/** With a count and no hash, a file in an inbox is read twice: to see that it is complete, and to load it. */
function loadOnce(dir, path, settings, rows, isDropped) {
  const home = makeHome(dir, [specOf(PLAIN, { manifest: { name: "rows*", sidecar: "{name}.ctl" }, ...settings })]);
  writeFileSync(join(dir, "gateway.yaml"), "inboxes: [{ path: inbox, settle: 0s }]\n");
  const copy = join(dir, isDropped ? "inbox" : "", "rows");
  copyFileSync(path, copy);
  writeFileSync(`${copy}.ctl`, `CUSTOMER|20200101|${rows}\n`);
  const run = home.call(isDropped ? ["run", "--json"] : ["load", "--json", copy]);
  assert.equal(JSON.parse(run.stdout).counts.inserted, rows);
  rmSync(dir, { recursive: true });
  return run;
}

export async function formats({ rows, runs, only }) {
  const print = table("Formats", ["format", "file", "`load`", "ratio", "from an inbox", "ratio", "memory"]);
  let yardstick;
  for (const [name, { settings, write }] of Object.entries(FORMATS)) {
    if (yardstick && !name.includes(only)) continue;
    await inScratch(async (folder) => {
      const path = join(folder, "rows");
      await write(path, batchesOf(rows));
      const ways = [false, true].map((isDropped) =>
        Array.from({ length: runs }, () => loadOnce(join(folder, "home"), path, settings, rows, isDropped)),
      );
      const seconds = ways.map((loads) => median(loads.map((load) => load.seconds)));
      yardstick ??= seconds;
      print(
        name,
        inMegabytes(statSync(path).size / 2 ** 20),
        ...seconds.flatMap((taken, way) => [inSeconds(taken), times(taken / yardstick[way])]),
        inMegabytes(Math.max(...ways.flat().map((load) => load.megabytes))),
      );
    });
  }
}
