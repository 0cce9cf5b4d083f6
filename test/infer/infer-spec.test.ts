import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { identify } from "../../src/format/identify.js";
import { openRecords } from "../../src/format/records.js";
import { fieldText } from "../../src/format/text/fields.js";
import { stampFile } from "../../src/format/write.js";
import type { InferOptions } from "../../src/infer/infer-spec.js";
import { columnRules } from "../../src/judge/rows/column-rules.js";
import { infer } from "../../src/operations/infer.js";
import type { EntitySpec } from "../../src/spec/entity-spec.js";
import { DEFAULT_LIMITS } from "../../src/spec/limits.js";
import { UsageError } from "../../src/values/errors.js";
import { Refusal } from "../../src/values/problem.js";
import { homeWith, specOf } from "../spec/home.js";

const REAL = join(import.meta.dirname, "../../../shared/real");
const settings = { limits: DEFAULT_LIMITS, signingKey: () => "" };

/** Reads a file as a load would, and returns its number of rows if nothing is wrong with it. */
async function rowsOf(path: string, spec: EntitySpec): Promise<number> {
  const specs = { entities: new Map([[spec.entity, spec]]), broken: [] };
  const identified = await identify({ path, name: basename(path) }, specs, settings);
  expect(identified).not.toHaveProperty("problems");
  const records = await openRecords(identified.extract!, settings);
  const faults: unknown[] = [];
  for await (const batch of records.batches) {
    faults.push(...batch.malformed);
    spec.columns.forEach((column, index) => {
      const [rules, field] = [columnRules(spec, column, "2027-01-04"), records.header!.fieldOf[index]!];
      for (let row = 0; field >= 0 && row < batch.lines.length; row++) {
        const text = fieldText(batch, row, field);
        if (rules(text) instanceof Refusal) faults.push([column.name, text]);
      }
    });
  }
  const ending = await records.finish();
  expect([...faults, ...ending.problems]).toEqual([]);
  return ending.records;
}

/** The inferred spec, once it has read each sample both stamped and, where its name has a date, as it is. */
async function inferredFrom(paths: string[], options: InferOptions = {}) {
  const { spec: text } = await infer(paths, options);
  const spec = specOf(text);
  const stamped = join(homeWith({}), "stamped");
  await stampFile(paths.at(-1)!, stamped, { entity: spec.entity, source: null, date: "2027-01-01" }, { spec });
  const rows = await rowsOf(stamped, spec);
  if (spec.manifest?.name) for (const path of paths) await rowsOf(path, spec);
  return { ...spec, text, rows, names: spec.columns.map(({ name }) => name) };
}

function written(files: Record<string, string | Uint8Array>): string[] {
  const folder = homeWith(files);
  return Object.keys(files).map((name) => join(folder, name));
}

const inferred = (content: string | Uint8Array, options?: InferOptions) =>
  inferredFrom(written({ "data_20270104.csv": content }), options);

test.each<[string, string[], object, string?]>([
  ["n", ["1", "-20", ""], { type: "integer" }],
  ["n", ["1", "007"], { type: "text", length: 10 }],
  ["n", ["+48601234567"], { type: "text" }],
  ["Zip Code", ["12345"], { type: "text" }],
  ["n", ["12345678901234567890"], { type: "text" }],
  ["n", ["1.5", "0.25", "(3.00)"], { type: "decimal", scale: 2, precision: 15 }],
  ["n", ["1.234,50", "12,5"], { type: "decimal", scale: 2, decimalMark: "," }],
  ["n", ["1,234", "1,234,567"], { type: "integer", decimalMark: "." }],
  ["n", ["1,234", "0,125"], { type: "decimal", scale: 3, decimalMark: "," }],
  ["n", ["1,234", "25,000"], { type: "text" }, "thousands or decimals"],
  ["n", ["12345678901234.1234"], { type: "decimal", scale: 4, precision: 20 }],
  ["n", ["1.5", "#DIV/0!"], { type: "text" }, 'because of "#DIV/0!"'],
  ["n", ["1.23E+11"], { type: "text" }, "lost digits"],
  [
    "n",
    ["1", "NULL", "."],
    {
      type: "integer",
      map: [
        ["NULL", null],
        [".", null],
      ],
    },
  ],
  ["n", ["PL", "NA", "NULL"], { type: "text" }, "NULL is kept as text"],
  ["n", ["Y", "n"], { type: "boolean" }],
  ["n", ["NO", "NO"], { type: "text" }],
  ["n", ["TRUE", "AAPL"], { type: "text" }],
  ["n", ["", ""], { type: "text" }, "always empty"],
  ["d", ["2020-01-02", "3 July 2020"], { type: "date" }],
  ["d", ["03/04/2020", "25/12/2020"], { type: "date", format: "dd/MM/yyyy" }],
  ["d", ["3/4/2020 1:30 PM", "12/25/2020 9:00 AM"], { type: "timestamp", format: "MM/dd/yyyy" }],
  ["d", ["03/04/2020"], { type: "text" }, "dd/MM/yyyy or MM/dd/yyyy"],
  ["d", ["27-OCT-99"], { type: "date", format: "dd-MMM-yy" }, "pivot"],
  ["d", ["2020-01-02 10:00:00.1234567"], { type: "text" }, "extraDigits: cut"],
  ["n", ["1e-05", "1.2345678E7"], { type: "decimal", scale: 5 }],
  ["d", ["2020-01-02T10:00:00+02:00"], { type: "timestamp", zone: "UTC" }, "name the zone"],
  ["Latitude", ["52.229", "-0.1275862"], { type: "float" }],
  ["stop_lon", ["21,012", "-179,500"], { type: "float", decimalMark: "," }],
  ["long", ["1234.5"], { type: "decimal" }],
  ["t", ["9:05:00", "13:45:10.5"], { type: "time" }],
  ["t", ["09:05"], { type: "time" }, "hours and minutes"],
  ["t", ["23:50:00", "25:10:00"], { type: "text" }, 'because of "25:10:00"'],
  ["birth", ["25121999"], { type: "date", format: "ddMMyyyy" }],
  ["order_id", ["20200101"], { type: "integer" }],
  ["n", ["120101"], { type: "integer" }],
])("%s with %j", async (name, values, column, note = "") => {
  const spec = await inferred(`id|${name}\n${values.map((value, row) => `${row}|${value}\n`).join("")}`);
  expect(spec.columns[1]).toMatchObject(column);
  expect(spec.text).toContain(note);
});

test("one column settles another", async () => {
  const { columns } = await inferred("a|b|c|d\n1,234|12,5|01/02/2020|01/31/2020\n");
  expect(columns).toMatchObject([{ scale: 3, decimalMark: "," }, {}, { format: "MM/dd/yyyy" }, {}]);
});

const TABLE = "id,name,amount\n1,Ada,10.50\n2,Ben,20.25\n3,Cy,1.00\n";
const plain = { names: ["id", "name", "amount"], key: ["id"], rows: 3 };

test.each<[string, string | Uint8Array, object, InferOptions?]>([
  ["plain", TABLE, { ...plain, entity: "DATA", mode: "snapshot" }],
  ["gzip", gzipSync(TABLE), plain],
  ["UTF-16 with tabs", Buffer.from(`\uFEFF${TABLE.replaceAll(",", "\t")}`, "utf16le"), plain],
  ["a code page", Buffer.from(TABLE.replace("Ada", "Zoë"), "latin1"), plain, { encoding: "windows-1252" }],
  ["semicolons and commas", `sep=;\r\n${TABLE.replaceAll(",", ";").replaceAll(".", ",")}`, plain],
  ["tildes", TABLE.replaceAll(",", "~"), { ...plain, delimiter: "~" }],
  ["a longer separator", TABLE.replaceAll(",", "~|~"), { ...plain, delimiter: "~|~" }],
  ["doubled pipes", TABLE.replaceAll(",", "||").replace("Ada", "A|a"), { ...plain, delimiter: "||" }],
  ["empty fields, which are no longer separator", "a|b|c\n1||x\n2||y\n", { names: ["a", "b", "c"] }],
  ["a backslash before a quote", TABLE.replace("Ada", '"5\\" nail"'), { ...plain, escape: "\\", quote: '"' }],
  ["padded titles", `"Sales, by name",,\nRun on,2027-01-04,\n,,\n${TABLE},,\n`, plain],
  ["a title with a stray quote", `"Sales\n${TABLE}`, plain],
  ["a separator ending each line", TABLE.replaceAll("\n", ",\n"), plain],
  ["no final line break", TABLE.trimEnd(), plain],
  ["a quoted line break", TABLE.replace("Ada", '"A\n1,d"'), plain],
  ["stray quotes", TABLE.replace("Ada", '"Ada" L.'), { ...plain, quote: null }],
  ["an open quote", TABLE.replace("Ada", '"Ada'), { ...plain, quote: null }],
  ["a row sent twice", `${TABLE}3,Cy,1.00\n`, { key: ["id"] }],
  ["two equal payments", "payee,amount\nAda,1.50\nBen,3.20\nBen,3.20\n", { mode: "append", key: [] }],
  ["no names", TABLE.replace(/.*\n/, ""), { header: false, rows: 3 }],
  ["no names, when told", "a,b\nc,d\n", { header: false, rows: 2 }, { header: false }],
  ["years as names", "country,2020,2021\nPL,1,2\n", { names: ["country", "2020", "2021"] }],
  ["an unnamed column", ",a,b\n0,x,y\n1,z,w\n", { names: ["a", "b"], extraColumns: "ignore" }],
  ["one column", "name\nAda\nBen\n", { names: ["name"], rows: 2 }],
  ["one column of amounts", "amount\n1,50\n2,25\n", { columns: [{ scale: 2 }], rows: 2 }],
  ["only names", "a,b\n", { names: ["a", "b"], rows: 0 }],
  [
    "odd names",
    `null,"a: b","$\{HOME}",[x],${"long".repeat(20)}\nq,w,e,r,t\n`,
    { columns: [{ name: "null" }, { name: "a: b" }, { name: "${HOME}" }, {}, {}] },
  ],
  ["a key of two", "order_no,line,qty\n1,1,5\n1,2,6\n2,1,7\n", { key: ["order_no", "line"] }],
  ["no key", "a,b\nx,1.5\nx,2.5\n", { mode: "append", key: [] }],
  ["a count", `${TABLE}3\n`, { rows: 3, manifest: { trailer: ["{count}"] } }],
  [
    "a count and total",
    `${TABLE}TRAILER,000003,31.75\n`,
    { rows: 3, manifest: { trailer: ["TRAILER,{count},{sum:amount}"] } },
  ],
  ["a total", `${TABLE}Total,,31.75\n`, { rows: 3, manifest: { trailer: ["Total,,{sum:amount}"] } }],
  ["an end mark", `${TABLE}EOF\n`, { rows: 3, manifest: { trailer: ["EOF"] } }],
  ["a last row that is mostly empty", `${TABLE}4,,\n`, { rows: 4, manifest: { trailer: [] } }],
  ["a last row that holds the count", `${TABLE.replace("3,Cy", "4,Cy")}3,,\n`, { rows: 4, manifest: { trailer: [] } }],
  ["a total in every field", "name,a,b\nx,1,2.5\ny,3,4.5\nz,1,1.0\nSum,5,8.0\n", { rows: 3 }],
  ["a third row named Total", "id,name\n1,BP\n2,Shell\n3,Total\n", { rows: 3 }],
  ["a separator ending each record", TABLE.replace(/\d\n/g, "0,\n"), plain],
  ["names twice", TABLE.replace("3,Cy", "id,name,amount\n3,Cy"), { ...plain, columns: [{ type: "integer" }, {}, {}] }],
  [
    "sqlcmd's output",
    `${TABLE.replace("\n", "\n--,----,------\n")}\n(3 rows affected)\n`,
    { ...plain, manifest: { trailer: ["({count} rows affected)"] } },
  ],
  ["fixed-width records", "K01ADA    000150\nK02BEN LEE002025\nK03CY     000100\n", { header: false, rows: 3 }],
  ["one name with a digit", "line1\n12 High St\n221 Low Rd\n", { names: ["line1"], rows: 2 }],
  [
    "names of signs",
    "#,fee,fee %,?\n1,2,3,x\n",
    { names: ["number", "fee", "fee_percent", "column_4"], columns: [{ field: 1 }, {}, { field: 3 }, { field: 4 }] },
  ],
  [
    "formulas for text",
    'zip,n\n="00742",="1.5"\n"=""01001""",=""\n',
    {
      columns: [
        { type: "text", strip: '="' },
        { type: "decimal", strip: '="' },
      ],
    },
  ],
  [
    "dates of zeros",
    "d,n\n0000-00-00,1\n2027-01-04,2\n",
    { nulls: ["0000-00-00"], columns: [{ type: "date", required: false }, {}] },
  ],
  ["a last row named Total", "name,city,n\nBP,London,1\nTotal,Paris,7\n", { rows: 2 }],
])("%s", async (_, content, expected, options) => expect(await inferred(content, options)).toMatchObject(expected));

test.each([
  [["Sales Report 2027-01-04.CSV"], "Sales Report {date:yyyy-MM-dd}.CSV", "SALES_REPORT"],
  [["gl_20270104063000.txt.gz"], "gl_{date:yyyyMMdd}*.txt", "GL"],
  [["fx-25122026.csv"], "fx-{date:ddMMyyyy}.csv", "FX"],
  [["fx-03042026.csv"], undefined, "FX"],
  [["20270104_run7.csv", "20270105_run12.csv"], "{date:yyyyMMdd}_run*.csv", "RUN"],
])("the names %j", async (names, pattern, entity) => {
  const spec = await inferredFrom(written(Object.fromEntries(names.map((name) => [name, TABLE]))));
  expect([spec.manifest?.name, spec.entity]).toEqual([pattern, entity]);
});

test("files that share few keys are no snapshots", async () => {
  const files = written({ "a_20270108.csv": "id,n\n1,a\n2,b\n", "a_20270111.csv": "id,n\n3,c\n" });
  expect(await inferredFrom(files)).toMatchObject({ mode: "delta", calendar: { name: "workdays" } });
});

test("a manifest gives the entity and source", async () => {
  const [path] = written({ "x_20270104.txt": `SALES@DEL01|20270104|3\n${TABLE}` });
  const spec = specOf((await infer([path!], {})).spec);
  expect([spec.entity, spec.sources, spec.manifest, await rowsOf(path!, spec)]).toEqual([
    "SALES",
    ["DEL01"],
    undefined,
    3,
  ]);
});

test("a row that is cut short is named, and is no trailer", async () => {
  const { spec } = await infer(written({ "a.csv": `${TABLE}4,D` }), {});
  expect(spec).toContain("line 5 does not split into 3 fields");
  expect(spec).not.toContain("trailer");
});

test.each<[string | Uint8Array, string]>([
  ["", "is empty"],
  ["<!DOCTYPE html><html>", "HTML page"],
  [Buffer.from("a,b\n1,é\n", "latin1"), "--encoding windows-1252"],
  [Buffer.from(TABLE, "utf16le"), "--encoding utf-16le"],
  ["a b,A_B\nx,y\n", "two columns are named"],
  [gzipSync(TABLE).subarray(0, 30), "gzip"],
  [`a,b\n1,${"x".repeat(2 ** 21)}\n`, "longer than"],
])("refusal %#", async (content, message) => {
  const attempt = infer(written({ "a.csv": content }), {});
  await expect(attempt).rejects.toThrow(UsageError);
  await expect(attempt).rejects.toThrow(message);
});

test("the key's comment says that equal rows load as one", async () => {
  const { spec } = await infer(written({ "a.csv": `${TABLE}3,Cy,1.00\n` }), {});
  expect(spec).toContain("only equal rows share it here");
});

describe("what is skipped or given up on has a comment", () => {
  const commentsOn = async (content: string, options: InferOptions = {}) =>
    (await infer(written({ "a_20270104.csv": content }), options)).spec.match(/# .*/g)!.join("\n");

  test.each<[string, string, string, InferOptions?]>([
    ["a title", `Sales\n\n${TABLE}`, 'line 1: "Sales"'],
    ["a first table", `a,b,\nx,1,\n,,\n${TABLE}`, 'line 2: "x,1"'],
    ["a second table", "a,b\nx,y\nz,w\n\nc,d\nu,v\n", "line 5 follows an empty line"],
    ["a rule of dashes", TABLE.replace("\n", "\n--,----,------\n"), "line 2 repeats or underlines"],
    ["units", "at,mass\n,kg\n2027-01-01,4\n2027-01-02,5\n", "line 2 holds units"],
    ["units in brackets", "site,mass\n[-],[kg]\nA,4\nB,5\n", "line 2 holds units"],
    ["a lone name", "ADA   LONDON\nBEN   PARIS\n", "If it is a record, add --no-header"],
    ["a first value that is no number", "id,n\n1,TBA\n2,5\n3,6\n", 'text, because of "TBA"'],
    ["a currency sign", "id,n\n1,£5.00\n2,£6.50\n", 'add strip: "£"'],
    ["a time of day", "id,n\n1,10:30:61\n", '"10:30:61" is no plain number or date'],
    ["columns with no name", "a,,,b\n1,2,3,4\n", "column 2, 3 has no name"],
    ["a formula beside an equals sign", 'id,n\n1,="01"\n2,a=b\n', 'values keep their ="…"'],
    ["a bad quote among good ones", 'id,n\n1,"5" nail"\n2,"Bolt"\n', "line 2 does not split"],
    ["quotes that stay", 'id,n\n1,"A" b\n2,"C" d\n3,"E"\n', '"E" loads with its quotes'],
    ["a trailer", `${TABLE}EOF\n`, "is not loaded"],
    ["the wrong encoding", "id,n\n1,Zoë\n", "Leave out --encoding", { encoding: "windows-1252" }],
  ])("%s", async (_, content, words, options) => expect(await commentsOn(content, options)).toContain(words));

  test("a row of units leaves the types as they are", async () => {
    const { spec } = await infer(written({ "a.csv": "at,mass\nUTC,kg\n2027-01-01,4\n2027-01-02,5\n" }), {});
    expect(specOf(spec).columns).toMatchObject([{ type: "date" }, { type: "integer" }]);
  });

  test("a table with an empty line after every row has none", async () => {
    expect(await commentsOn(TABLE.replaceAll("\n", "\r\r\n"))).toEqual(await commentsOn(TABLE));
  });
});

test("a column that is taken by its place must keep it", async () => {
  const files = written({ "a_20270104.csv": "#,a,b\n1,x,y\n", "a_20270105.csv": "a,#,b\nx,1,y\n" });
  await expect(infer(files, {})).rejects.toThrow('has "#" as column 2');
});

test("a spec fits its sample, whatever the values", async () => {
  const value = fc.oneof(
    fc.constantFrom("", "NULL", "NA", "007", "1,234", "1.000", "12,5", "(3)", "1 234,5", "Y", "N", "20200101", "1e5"),
    fc.constantFrom("03/04/2020", "13/04/2020", "2020-01-01 10:00", "2020-01-01T10:00Z", "1.1.2020", 'a"b', "é\nx"),
    fc.bigInt().map(String),
    fc.double({ noNaN: true, min: -1e6, max: 1e6 }).map(String),
  );
  const rows = fc.array(fc.tuple(value, value, value), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(rows, fc.constantFrom(",", ";", "|", "\t"), async (rows, delimiter) => {
      const lines = [["id", "a", "b", "c"], ...rows.map((row, index) => [`k${index}`, ...row])];
      const quoted = (field: string) =>
        /["\n]/.test(field) || field.includes(delimiter) ? `"${field.replaceAll('"', '""')}"` : field;
      const spec = await inferred(lines.map((line) => `${line.map(quoted).join(delimiter)}\n`).join(""));
      expect([spec.names, spec.rows]).toEqual([lines[0], rows.length]);
    }),
    { seed: 1, numRuns: 40 },
  );
});

describe.skipIf(!existsSync(REAL))("real files", () => {
  test.each<[string, RegExp, object]>([
    [
      "sp500",
      /./,
      {
        key: ["symbol"],
        mode: "snapshot",
        columns: expect.arrayContaining([expect.objectContaining({ aliases: ["Company"] })]),
      },
    ],
    ["cnb-fx", /2025-04/, { key: ["kód"], columns: [{}, {}, {}, {}, { scale: 3, decimalMark: "," }] }],
    ["finra", /./, { key: ["symbol"], calendar: { name: "workdays" }, manifest: { trailer: ["{count}"] } }],
    [
      "sec",
      /./,
      {
        rows: 48_215,
        key: ["settlement_date", "cusip"],
        manifest: { trailer: [expect.stringContaining("{count}"), expect.stringContaining("{sum:")] },
      },
    ],
    ["nasdaq", /./, { key: ["symbol"], manifest: { trailer: ["File Creation Time: *"] } }],
    ["cms", /beneficiaries.txt/, { key: ["bene_id"], rows: 1 }],
  ])("%s", async (folder, pattern, expected) => {
    const names = readdirSync(join(REAL, folder)).filter((name) => pattern.test(name));
    expect(await inferredFrom(names.map((name) => join(REAL, folder, name)))).toMatchObject(expected);
  });
});

test("a quantity that is unique by chance is not taken for the key of a snapshot", async () => {
  const stock = (more: number) =>
    `SKU,Warehouse,Quantity\nA,North,${1 + more}\nA,South,${2 + more}\nB,North,${3 + more}\n`;
  const spec = await inferredFrom(written({ "stock_20270104.csv": stock(0), "stock_20270105.csv": stock(10) }));
  expect(spec).toMatchObject({ mode: "snapshot", key: ["sku", "warehouse"] });
});
