// Which field a column takes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeExtract } from "../../src/format/write.js";
import { folder, petSpec, read } from "./reading.js";

const IGNORE = "extraColumns: ignore";
const oneRow = (names: string, row = "a|b|c") => `PET|20090701|1\n${names}\n${row}\n`;

test.each([
  ["{ Fee: text }", "Fee %|Fee|Fee $", ["b"]],
  ["{ Fee: text }", "FEE (%)|FEE|FEE €", ["b"]],
  ["{ Fee %: text }", "fee|fee(%)|fee #", ["b"]],
  ["{ Fee: text }", "fee|FEE|Fee", ["c"]],
  ["{ Fee: text }", "note|note|Fee", ["c"]],
  ["{ Fee: text, Share: { type: text, field: 1 } }", "Fee|Fee|x", ["b", "a"]],
  ["{ Fee: text, Note: { type: text, field: 3 } }", "Fee|x|", ["a", "c"]],
  ["{ A: { type: text, field: 3 }, B: { type: text, field: 2 } }", "Pets||\nx|y|z", ["c", "b"]],
])("%s under %j takes %j", async (columns, names, row) => {
  expect(await read(oneRow(names), { spec: petSpec(IGNORE, columns) })).toMatchObject({ rows: [row], problems: [] });
});

test.each(["Fee %", "Fee #", "Fee (£)"])("%s is not Fee, except in a file that has loaded", async (name) => {
  const [file, spec] = [oneRow(`ID|${name}|x`), petSpec(IGNORE, "{ ID: text, Fee: text }")];
  expect((await read(file, { spec })).problems).toMatchObject([{ code: "columns-mismatch", value: name }]);
  expect(await read(file, { spec, known: { hasLoadedBefore: true } })).toMatchObject({ rows: [["a", "b"]] });
});

test("an alias keeps its signs", async () => {
  const spec = petSpec("", "{ ID: text, Fee: text, Share: { type: text, aliases: [Fee %] } }");
  expect((await read(oneRow("ID|fee (%)|fee"), { spec })).rows).toEqual([["a", "c", "b"]]);
});

test.each([
  ["{ ID: text, Fee: text }", "ID|Fee|Fee %", 'under a name of its own with "field: 3"'],
  ["{ ID: text, Fee: text, X: { type: text, field: 4 } }", "ID|Fee", "names only 2 columns"],
])("%s under %j says what to do", async (columns, names, words) => {
  expect((await read(oneRow(names), { spec: petSpec("", columns) })).message).toContain(words);
});

test("a control total is of the column that it spells", async () => {
  const spec = petSpec(IGNORE, "{ Fee: integer }");
  for (const total of ["Fee=1", "Fee %=2", "fee%=2"])
    expect((await read(`PET|20090701|1|sum:${total}\nFee %|Fee\n2|1\n`, { spec })).problems).toEqual([]);
});

test("a control total has its column's implied decimals", async () => {
  const spec = petSpec("header: false", "{ Fee: { type: decimal, scale: 2, width: 4, impliedDecimals: true } }");
  expect((await read("PET|20090701|2|sum:Fee=3.75\n0150\n0225\n", { spec })).problems).toEqual([]);
});

test("with no names, a column follows the one before it", async () => {
  const spec = petSpec("header: false", "{ A: { type: text, field: 3 }, B: text, C: { type: text, field: 1 } }");
  expect(await read("PET|20090701|1\nw|x|y|z\n", { spec })).toMatchObject({ rows: [["y", "z", "w"]], problems: [] });
});

test.each([
  ["", "{ A: { type: text, field: 3 }, B: text, C: { type: text, field: 1 } }"],
  [IGNORE, "{ A: { type: text, field: 5 }, B: text, C: text }"],
  ["header: false", "{ A: { type: text, field: 3 }, B: text, C: { type: text, field: 1 } }"],
])("with %j, an export of %s reads back", async (settings, columns) => {
  const [spec, out] = [petSpec(settings, columns), join(folder, "export")];
  async function* rows() {
    yield [["a", "b", "c"]];
  }
  await writeExtract(out, { entity: "PET", source: null, date: "2009-07-01" }, ["A", "B", "C"], rows(), { spec });
  expect(await read(readFileSync(out), { spec })).toMatchObject({ rows: [["a", "b", "c"]], problems: [] });
});
