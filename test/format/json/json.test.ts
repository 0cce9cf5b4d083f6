import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { petSpec, read, type ReadOptions, sha256 } from "../reading.js";

const NAMED = 'format: json\nmanifest: { name: "pets-{date:yyyyMMdd}*" }\n';

function readJson(text: string | Uint8Array, settings = "", columns?: string, options: ReadOptions = {}) {
  return read(text, { spec: petSpec(NAMED + settings, columns), name: "pets-20261201.json", ...options });
}

const REX = '{"ID":1,"NAME":"Rex"}';
const TOM = '{"name":"Tom, \\"the\\" caf\\u00e9\\n\\ud83d\\ude00","id":2}';
const ROWS = [
  ["1", "Rex"],
  ["2", 'Tom, "the" café\n😀'],
];
const NESTED = "records: { path: data.items }\n";

describe("the forms of a file", () => {
  test.each([
    ["JSON Lines", `${REX}\n${TOM}\n`, "", [1, 2], false],
    ["lines with CRLF, a mark, gaps and no last break", `\ufeff\r\n${REX}\r\n\r\n${TOM}`, "", [2, 4], false],
    ["objects that were joined", `${REX}\ufeff${TOM}\n\x1a`, "", [1, 2], false],
    ["objects over several lines", `{\n"ID": 1,\n"NAME": "Rex"\n}\n${TOM}`, "", [1, 5], false],
    ["an array on one line", `[${REX},${TOM}]`, "", [1, 2], true],
    ["an array laid out", `[\n  ${REX},\n\n  ${TOM}\n]\n`, "", [2, 4], true],
    ["an envelope", `{"items":[{"ID":9}],"data":{"n":2,"items":[${REX},${TOM}]},"next":null}`, NESTED, [1, 2], true],
    ["arrays on the way", `{"data":[{"items":[${REX}]},{"items":[]},{"items":${TOM}}]}`, NESTED, [1, 2], true],
    ["an array's second item", `[{"page":1},[${REX},${TOM}]]`, 'records: { path: "[1]" }\n', [1, 2], true],
  ])("%s", async (_, text, settings, lines, isClosed) => {
    const cutShort = isClosed ? null : "its spec gives it no count";
    expect(await readJson(text, settings)).toMatchObject({ rows: ROWS, lines, problems: [], malformed: [], cutShort });
  });

  test("packed, in UTF-16, under a manifest line, or with a control file", async () => {
    const body = `${REX}\n${TOM}\n`;
    const manifest = `PET|20261201|2|${sha256(body)}\n`;
    const sound = { rows: ROWS, problems: [] };
    expect(await readJson(gzipSync(body))).toMatchObject(sound);
    expect(await readJson(Buffer.from(`\ufeff${body}`, "utf16le"))).toMatchObject(sound);
    expect(await readJson(manifest + body)).toMatchObject({ ...sound, lines: [2, 3], cutShort: null });
    expect(await readJson(body, "", undefined, { sidecar: manifest })).toMatchObject({ ...sound, cutShort: null });
    expect((await readJson(`PET|20261201|3\n${body}`)).codes).toEqual(["count-mismatch"]);
    expect(await readJson("PET|20261201|0\n")).toMatchObject({ rows: [], problems: [] });
  });

  test("the entity's own export is delimited", async () => {
    expect(await readJson("PET|20261201|1\nID|NAME\n1|Rex\n", NESTED)).toMatchObject({ rows: [ROWS[0]], problems: [] });
  });
});

describe("values", () => {
  test("come by path, and an absent one is empty", async () => {
    const columns = `{ CITY: { type: text, path: address.city }, X: { type: text, path: "at[1]" }, OK: boolean,
      DOTTED: { type: text, path: '["a.b"]' }, DAY: { type: text, path: ../day } }`;
    const items =
      '[{"address":{"zip":1,"city":" York "},"at":[1,2.50],"OK":true,"a.b":"c"},{"address":null,"OK":null}]';
    const { rows, problems } = await readJson(`{"data":{"day":"Mon","items":${items}}}`, NESTED, columns);
    expect(problems).toEqual([]);
    expect(rows).toEqual([
      [" York ", "2.50", "true", "c", "Mon"],
      ["", "", "", "", "Mon"],
    ]);
  });

  test("a number keeps its digits, and has one reading", async () => {
    const columns = `{ A: text, B: { type: decimal, scale: 2 }, C: { type: decimal, scale: 2, decimalMark: "," }, D: integer }`;
    const { rows } = await readJson(
      '{"A":12345678901234567890.10,"B":1.500,"C":-2.5,"D":1.2e3}\n{"A":1E400,"D":1.5e+18}\n',
      "",
      columns,
    );
    expect(rows).toEqual([
      ["12345678901234567890.10", "1.5000", "-2,5", "1200"],
      ["1E400", "", "", "1.5e+18"],
    ]);
  });

  test("a key that only resembles a column's is another key once the exact one is beside it", async () => {
    const text = '{"_id":"a","ID":1}\n{"_id":"b"}\n';
    expect((await readJson(text, "extraColumns: ignore")).rows.map(([id]) => id)).toEqual(["1", ""]);
    expect((await readJson(text)).problems).toMatchObject([{ cause: "extra column", value: "_id" }]);
  });

  test.each([
    ['{"ID":{"a":1}}', "bad-value", "ID.KEY"],
    ['{"ID":1,"ID":2}', "row-shape", "comes twice"],
    ['{"id":1,"Id":2}', "row-shape", 'Both "id" and "Id"'],
    ['{"ID":"a\\u0000"}', "encoding", "NUL"],
    ['{"ID":"\\ud83d"}', "encoding", "surrogate"],
    ['{"ID":"caf\xe9"}', "encoding", "windows-1252"],
    ['{"ID":1,}', "row-shape", '"}", at character 9 of the line, follows a comma'],
    ['{"ID":01}', "row-shape", "a comma or a closing bracket"],
    ['{"ID":NaN}', "row-shape", '"NaN"'],
    ['{"ID":"a\tb"}', "row-shape", "a tab"],
    ['{"ID":1},"NAME":"x"}', "row-shape", "the end of the line"],
    ['{"ID":1,"NAME":"Re', "row-shape", "no closing quote"],
    ['{"ID":1,', "row-shape", "ends before its object does"],
    ["42", "row-shape", "an object"],
  ])("the line %s is rejected alone", async (line, code, words) => {
    const { rows, malformed, problems, ending } = await readJson(Buffer.from(`${REX}\n${line}\n${TOM}\n`, "latin1"));
    expect({ rows, problems, records: ending!.records }).toEqual({ rows: ROWS, problems: [], records: 3 });
    expect(malformed).toMatchObject([{ code, line: 2, message: expect.stringContaining(words) }]);
  });

  test.each(['{"ID":NaN}', '{"ID":2},', "total"])("a last line of %s is broken, and not cut", async (line) => {
    expect(await readJson(`${REX}\n${line}`)).toMatchObject({ malformed: [{ line: 2 }], problems: [] });
  });

  test("a record that shares its line is named by its number and path", async () => {
    const { malformed } = await readJson(`{"data":{"items":[${REX},${TOM},null]}}`, NESTED);
    expect(malformed).toMatchObject([
      { line: 3, message: expect.stringMatching(/^Record 3 of data.items, on line 1: /) },
    ]);
  });
});

describe("a file that does not load", () => {
  test.each([
    [`${REX}\n{"ID":2,"NAM":"x"}\n`, "", "columns-mismatch", "Did you mean NAME?"],
    [`{"data":{"items":[${REX}]}}`, "", "columns-mismatch", 'put records: { path: "data.items" }'],
    [`{"data":{"rows":[${REX}]}}`, NESTED, "columns-mismatch", 'put records: { path: "data.rows" }'],
    ['{"error":"denied"}', NESTED, "columns-mismatch", 'Its top has "error"'],
    ['{"data":{"items":null}}', NESTED, "columns-mismatch", "no records at data.items"],
    ['{"error":"denied"}', "extraColumns: ignore", "columns-mismatch", "No record has any"],
    [`[${REX},\n${TOM},\n]`, "", "row-shape", "follows a comma"],
    [`[${REX}]\n[${TOM}]`, "", "row-shape", "the end of the file"],
    [`[${REX} /* x */, ${TOM}]`, "", "row-shape", "/* x */"],
    [`{"ID":1,"x":${"[".repeat(300)}`, "", "limit", "256 levels"],
    [`[{"ID":"${"x".repeat(2 ** 21)}"}]`, "", "limit", "limits.recordBytes"],
    [`{"data":[${`${REX},`.repeat(2 ** 16)}${REX}]}`, "", "limit", 'put records: { path: "data" }'],
    ["<!DOCTYPE html><title>Sign in</title>", "", "columns-mismatch", "HTML page"],
    ['<?xml version="1.0"?><Error/>', "", "columns-mismatch", "The file is XML"],
  ])("%#", async (text, settings, code, words) => {
    const { codes, message, cutShort } = await readJson(text, settings);
    expect({ codes, message }).toEqual({ codes: [code], message: expect.stringContaining(words) });
    expect(cutShort ?? "").not.toContain("closed");
  });

  test("an empty list does load", async () => {
    expect(await readJson("[]")).toMatchObject({ problems: [], cutShort: null });
    expect(await readJson('{"data":{"items":[]}}', NESTED)).toMatchObject({ problems: [], cutShort: null });
  });

  test("a value of the envelope that follows its records", async () => {
    const columns = "{ ID: text, DAY: { type: text, path: ../day } }";
    const { message } = await readJson('{"data":{"items":[{"ID":1}],"day":"Mon"}}', NESTED, columns);
    expect(message).toContain("comes after records");
  });

  test("wherever it is cut, it may still be arriving", async () => {
    const line = '{"ID":-1.5e3,"x":{"a":"}"},"NAME":"é\\u00e9😀"}';
    for (const [whole, from] of [
      [`[${line},\n{"ID":true}]`, 0],
      [`${REX}\n${line}`, REX.length + 2],
    ] as const) {
      const bytes = Buffer.from(whole);
      for (let end = from; end < bytes.length; end++) {
        const { problems, cutShort } = await readJson(bytes.subarray(0, end), "maxRejects: 100%");
        expect([problems.length, typeof cutShort], `at ${end}`).toEqual([1, "string"]);
      }
    }
    expect((await readJson(`[${REX},${"\0".repeat(100)}`)).cutShort).toContain("not written yet");
  });

  test("JSON that no spec names, or whose spec has no format, is told so", async () => {
    expect((await read(`[${REX}]`)).message).toContain('give its spec "format: json"');
    const spec = petSpec('manifest: { name: "pets-{date:yyyyMMdd}*" }');
    expect((await read(`${REX}\n`, { spec, name: "pets-20261201" })).message).toContain('put "format: json"');
  });
});
