import { readFileSync } from "node:fs";
import { join } from "node:path";
import { strToU8, zipSync } from "fflate";
import { expect, test } from "vitest";
import type { InferOptions } from "../../src/infer/infer-spec.js";
import { infer } from "../../src/operations/infer.js";
import { petSpec, read, save } from "../format/reading.js";
import { specOf } from "../spec/home.js";

const NAME = "data_20270104.txt";
const text = (...lines: string[]) => lines.map((line) => `${line}\n`).join("");

/** The spec of these samples, once it has read each of them without a problem. */
async function inferred(samples: Record<string, string | Uint8Array>, options: InferOptions = {}) {
  const paths = Object.entries(samples).map(([name, content]) => save(name, content));
  const { spec: yaml } = await infer(paths, options);
  const spec = specOf(yaml) as ReturnType<typeof petSpec>;
  let rows = 0;
  for (const [name, content] of Object.entries(samples)) {
    const found = await read(content, { spec, name });
    expect([...found.problems, ...found.malformed], yaml).toEqual([]);
    rows = found.rows.length;
  }
  return { ...spec, yaml, rows };
}

test.each<[string[], string, string | undefined]>([
  [["HDR|PAY|20270104|0007", "ID|NAME", "1|a", "2|b", "TRL|4"], "HDR|PAY|{date:yyyyMMdd}|*", "TRL|{count+2}"],
  [
    ["H,04.01.2027", "D,a,10", "D,b,25", "T,2,35,2027-01-04"],
    "H,{date:dd.MM.yyyy}",
    "T,{count},{sum:COLUMN_3},{date:yyyy-MM-dd}",
  ],
  [["HEADER20270104", "ID,NAME", "1,a", "2,b"], "HEADER{date:yyyyMMdd}", undefined],
  [["HDR|20261231", "ID|NAME|N", "1|a|2", "2|b|3"], "HDR|*", undefined],
  [["00|20270104", "01|a|7", "01|b|8", "99|2"], "00|{date:yyyyMMdd}", "99|{count}"],
])("%j has a header", async (lines, header, trailer) => {
  const { manifest, rows } = await inferred({ [NAME]: text(...lines) });
  expect({ ...manifest, rows }).toMatchObject({ header: [header], trailer: trailer ? [trailer] : [], rows: 2 });
});

test("a header dates a file whose name does not", async () => {
  const { manifest, yaml } = await inferred({ "pay.txt": text("HDR|20270104", "ID|NAME|N", "1|a|5") });
  expect(manifest).toEqual({ header: ["HDR|{date:yyyyMMdd}"], trailer: [] });
  expect(yaml).not.toContain("gateway stamp");
});

test("what differs between the samples' headers becomes a star", async () => {
  const file = (date: string, tag: string) => text(`HDR|${date}|${tag}`, "ID|NAME", "1|a");
  const { manifest } = await inferred({
    "a20270104.txt": file("20270104", "X"),
    "a20270105.txt": file("20270105", "Y"),
  });
  expect(manifest!.header).toEqual(["HDR|{date:yyyyMMdd}|*"]);
});

test.each([
  ["H,W,DEPTH", "1,2,3"],
  ["HEADER,BODY", "a,b"],
  ["H,2027", "I,2028", "J,2029"],
  ["0,2027,a", "1,2028,b", "1,2029,c"],
  ["#,NAME", "1,a"],
  ["COLOUR,NAME", "#fff,white", "red,red"],
  ["ID,NOTE", '1,"a', '# b"', "2,c"],
])("%s above %s is a plain table", async (...lines) => {
  const { manifest, records } = await inferred({ [NAME]: text(...lines) });
  expect([manifest!.header, records]).toEqual([undefined, undefined]);
});

test("comment lines are skipped", async () => {
  const file = text("# made nightly", "# by stock, at two", "code,name", "A1,Bolt", "# second site", "B2,Nut");
  const { records, rows, yaml } = await inferred({ [NAME]: file });
  expect({ records, rows }).toEqual({ records: { skip: ["#*"] }, rows: 2 });
  expect(yaml).not.toMatch(/quarantined|empty line|titles/);
});

test("record types are listed, and each gets a spec", async () => {
  const lines = ["H|20270104", "O|1|North", "L|1|a|5", "L|1|b|6", "O|2|South", "L|2|a|9", "T|5"];
  const commonest = await inferred({ [NAME]: text(...lines) });
  expect(commonest).toMatchObject({ entity: "DATA_L", rows: 3, records: { take: ["L|*"], skip: ["O|*"] } });
  expect(commonest.manifest!.trailer).toEqual(["T|{count+O|*}"]);
  expect(commonest.yaml).toContain("--take 'O|*'  (2 lines of 3 fields)");
  expect(await inferred({ [NAME]: text(...lines) }, { take: "O|*" })).toMatchObject({ entity: "DATA_O", rows: 2 });
});

test("so are those of fixed-width records", async () => {
  const payments = readFileSync(join(import.meta.dirname, "../../examples/nacha/extracts/payments.ach"));
  const { records, rows, yaml } = await inferred({ [NAME]: payments });
  expect({ take: records!.take, rows }).toEqual({ take: ["6*"], rows: 5 });
  expect(yaml).toContain("--take '5*'  (2 lines)");
});

test("a zip of several files gives a command for each", async () => {
  const files = { "out/stops_20270104.txt": "ID,NAME\n1,a\n", "out/trips.txt": "ID,STOP\n7,1\n8,1\n" };
  const zip = zipSync(Object.fromEntries(Object.entries(files).map(([name, body]) => [name, strToU8(body)])));
  const samples = { "bus-20270104.zip": zip };
  await expect(inferred(samples)).rejects.toThrow(
    /--member 'stops_\*\.txt' > spec\/stops\.yaml\n.*--member trips\.txt/,
  );
  expect(await inferred(samples, { member: "trips.txt" })).toMatchObject({
    entity: "TRIPS",
    member: "trips.txt",
    rows: 2,
  });
  await expect(inferred(samples, { member: "x.txt" })).rejects.toThrow("correct --member");
});
