import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compileValue } from "../../src/expr/compile.js";
import { readSpecFile, readSpecs } from "../../src/spec/read-specs.js";
import { derivedBeforeLookups, expressionScope } from "../../src/spec/scope.js";
import { readSettings } from "../../src/spec/settings.js";
import { homeWith, specOf, specsOf } from "./home.js";

const HEAD = "entity: thing\nmode: delta\nkey: ID\ncolumns:\n  ID: integer\n";
const ACCOUNT = "entity: ACCOUNT\nmode: snapshot\nkey: [NO]\nid: ACCOUNT_ID\ncolumns: { NO: text, NAME: text }";
const FX = "entity: FX\nmode: delta\nkey: [A, B]\ncolumns: { A: text, B: text, RATE: { type: decimal, scale: 4 } }";
const BOOKING = `entity: BOOKING
mode: append
columns:
  NO: { type: text, references: account }
  CCY: text
  ON: date
  AMOUNT: { type: decimal, scale: 2 }
lookups:
  account: { entity: ACCOUNT, on: { NO: NO }, missing: warn }
  fx: { entity: fx, on: { B: HOME, A: CCY }, asOf: ON, when: "CCY <> HOME" }
derive:
  LOCAL: { type: decimal, scale: 2, from: "round(AMOUNT * fx.RATE, 2)" }
  HOME: { type: text, from: "'PLN'" }
  TWICE: { type: decimal, scale: 2, from: LOCAL * 2 }
  ACCOUNT_ID: { type: integer, from: Account.account_id }
checks:
  small: { assert: TWICE < 100, level: warn }
  positive: { when: CCY = 'PLN', assert: AMOUNT > 0 }
`;

test("a short spec gets its defaults", () => {
  expect(specOf(`${HEAD}  GICS Sector: { type: decimal, scale: 2 }`)).toStrictEqual({
    entity: "THING",
    table: "thing",
    file: "spec/a.yaml",
    mode: "delta",
    key: ["id"],
    columns: [
      { name: "ID", sqlName: "id", type: "integer", required: true, aliases: [] },
      {
        name: "GICS Sector",
        sqlName: "gics_sector",
        type: "decimal",
        precision: 15,
        scale: 2,
        required: false,
        aliases: [],
      },
    ],
    ...{ derive: [], lookups: [], checks: [], sources: null, due: "23:59", reconcile: { by: [] } },
    calendar: { name: "daily", days: "daily", monthEnd: false, holidays: [] },
    ...{ maxRejects: { rows: 0 }, maxDeleted: { percent: 20 }, duplicates: "refuse", extraColumns: "refuse" },
    ...{ import: "all", quote: '"', encoding: "utf-8", header: true, nulls: [], hash: "optional" },
  });
});

describe("what is typed is kept", () => {
  test.each([
    [
      "{ type: text, values: [007, 1.10, NO, null, 1e3, 0x1F, 2020-01-01] }",
      { values: ["007", "1.10", "NO", "null", "1e3", "0x1F", "2020-01-01"] },
    ],
    [
      "{ type: text, map: { 007: 1.10, 7: NO, null: x, N/A: null, '-': , x: 'null' } }",
      {
        map: [
          ["007", "1.10"],
          ["7", "NO"],
          ["null", "x"],
          ["N/A", null],
          ["-", null],
          ["x", "null"],
        ],
      },
    ],
    ["{ type: integer, min: -9223372036854775808, default: 007 }", { min: "-9223372036854775808", default: "7" }],
    ["{ type: decimal, scale: 2, precision: 30, max: 12345678901234567890.1 }", { max: "12345678901234567890.10" }],
    ["{ type: decimal, scale: 3, decimalMark: ',', min: 0.5, max: '1,500' }", { min: "0.500", max: "1.500" }],
    [
      "{ type: date, format: dd/MM/yyyy, min: 1900-01-01, default: 02/03/2001, max: +0d }",
      { min: "1900-01-01", default: "2001-03-02", max: "+0d" },
    ],
    ["{ type: date, format: ddMMyyyy, default: 02032001 }", { default: "2001-03-02" }],
    ["{ type: timestamp, min: 2000-01-01 }", { min: "2000-01-01 00:00:00" }],
    ["{ type: boolean, default: N }", { default: "false" }],
    [
      "{ type: text, strip: ~, required: yes, aliases: Other Name }",
      { strip: "~", required: true, aliases: ["Other Name"] },
    ],
  ])("%s", (column, expected) => expect(specOf(`${HEAD}  X: ${column}`).columns[1]).toMatchObject(expected));

  test.each([
    ["delimiter: tab", { delimiter: "\t" }],
    ['delimiter: "\\t"', { delimiter: "\t" }],
    ["delimiter: \\t", { delimiter: "\t" }],
    ["delimiter: |\nquote: none", { delimiter: "|", quote: null }],
    ["delimiter: ~", { delimiter: "~" }],
    ["nulls: [NULL, NA, ~, \\N]", { nulls: ["NULL", "NA", "~", "\\N"] }],
    ["nulls: NULL", { nulls: ["NULL"] }],
    ["sources: [007, no, del01]", { sources: ["007", "NO", "DEL01"] }],
    ["sources: none\nstart: none\nid: none\ndue: never", { sources: null, due: null }],
    [
      "due: 6:30\nmaxRejects: 0.5%\nmaxDeleted: 100",
      { due: "06:30", maxRejects: { percent: 0.5 }, maxDeleted: { rows: 100 } },
    ],
    ["encoding: Windows-1250", { encoding: "windows-1250" }],
  ])("%s", (setting, expected) => expect(specOf(HEAD + setting)).toMatchObject(expected));

  test("column names and their order", () => {
    const { columns } = specOf(
      `\uFEFF${HEAD}  2020: text\n  1.10: text\n  __proto__: text\n  null: text\n  7: text`.replaceAll("\n", "\r\n"),
    );
    expect(columns.map(({ name }) => name)).toEqual(["ID", "2020", "1.10", "__proto__", "null", "7"]);
  });

  test("any plain code", () => {
    const codes = fc.uniqueArray(fc.stringMatching(/^[0-9][0-9._exoXE+]{0,24}$/), { minLength: 1 });
    const isKept = (values: string[]) => {
      expect(specOf(`${HEAD}  X: { type: text, values: [${values.join(", ")}] }`).columns[1]?.values).toEqual(values);
    };
    fc.assert(fc.property(codes, isKept), { seed: 1, numRuns: 40 });
  });

  test("anchors and merges", () => {
    const { columns } = specOf(
      `${HEAD}  A: &money { type: decimal, scale: 2 }\n  B: *money\n  C: { scale: 4, <<: *money }`,
    );
    expect(columns.map(({ scale }) => scale)).toEqual([undefined, 2, 2, 4]);
  });
});

test("fixed widths run on", () => {
  const columns =
    "A: { type: text, width: 3 }, B: { type: text, position: { start: 6, width: 2 } }, C: { type: text, width: 1 }";
  expect(specOf(`entity: F\nmode: append\ncolumns: { ${columns} }`).columns.map(({ position }) => position)).toEqual([
    { start: 1, width: 3 },
    { start: 6, width: 2 },
    { start: 8, width: 1 },
  ]);
});

test.each([
  ["  X: { type: text, lenght: 3 }", 6, /"lenght" is not a setting of columns.X. Did you mean length\?/],
  ["  X: interger", 6, /must be one of text, .* not "interger". Did you mean integer\?/],
  ["  X:\n    length: 3", 6, /columns.X.type is missing/],
  ["  X:", 6, /columns.X is missing/],
  ["  X: decimal", 6, /X needs a scale/],
  ["  X: { type: decimal, scale: 16 }", 6, /Raise its precision/],
  ["  X: { type: decimal, scale: 2, precision: 39 }", 6, /at most 38/],
  ["  X: { type: integer, length: 3 }", 6, /length is only for text/],
  ["  X:\n    type: integer\n    values:\n      - 1\n      - x", 10, /X's values does not fit/],
  ["  X: { type: date, min: 2021-02-30 }", 6, /X's min does not fit/],
  ["  X: { type: integer, min: 10, max: 9 }", 6, /above its max/],
  ["  X: { type: text, length: 1, default: ab }", 6, /default does not fit/],
  ["  X: { type: text, values: [a], default: b }", 6, /breaks the column's own rules/],
  ["  X: { type: boolean, map: { J: ja } }", 6, /map does not fit/],
  ["  X: { type: text, pattern: 'a)|(b' }", 6, /Invalid regular expression/],
  ["  X:\n    type: text\n    pattern: [A-Z]", 8, /single quotes/],
  ["  X:\n    type: text\n    strip: &*", 8, /single quotes/],
  ["  X:\n    type: text\n    strip: *#", 8, /single quotes/],
  ["  X: { type: date, format: dd/mm/yyyy }", 6, /The month is MM/],
  ["  X: { type: timestamp, zone: Mars }", 6, /Mars/],
  ["  X: { type: text, width: 2 }", 5, /ID needs either position/],
  ["  X: { type: text, aliases: [id] }", 6, /already means ID/],
  ["  X: &x [*x]", 6, /refer to themselves/],
  ["  _id: text", 6, /_id and ID both need the column id/],
  ["  '#': text", 6, /needs a letter or a digit/],
  ["  X: { type: decimal, scale: 0, precision: 20 }\n  X exact: text", 7, /both need the column x_exact/],
  ["id: id", 6, /both need the column id/],
  ["calendar: bank", 6, /no calendar named bank/],
  ["encoding: klingon", 6, /must be an encoding/],
  ["encoding: base64", 6, /must be an encoding/],
  ["delimiter: '123456789'", 6, /one to eight characters/],
  ["delimiter: ,", 6, /single quotes/],
  ["maxRejects: 101%", 6, /a share such as 1%/],
  ["sources: [a/b]", 6, /letters and digits/],
  ["sources: sites.csv", 6, /no sites file/],
  ["reconcile: { by: [IDD] }", 6, /Did you mean ID\?/],
  ["manifest: { name: a.txt }", 6, /nothing gives the file's date/],
  ["manifest: { name: 'a{date:yyyymmdd}' }", 6, /The month is MM/],
  ["manifest: { name: 'a{day}' }", 6, /cannot have \{day\}/],
  ["manifest: { name: 'a{date:yyyyMMdd}', trailer: '{sum:NOPE}' }", 6, /NOPE/],
  ["manifest:\n  name: a{date:yyyyMMdd}\n  trailer: {count}", 8, /single quotes/],
  ["manifest: { name: 'a{date:yyyyMMdd}' }\nhash: required", 7, /need a sidecar/],
  ["manifest: { name: 'a{date:yyyyMMdd}', done: '{name}.asc' }", 6, /the data file itself/],
  ["checks:\n  c: { assert: ID + 1 }", 7, /checks.c.assert: /],
  ["checks:\n  c:\n    assert: ID > 0\n    when: IDD = 1", 9, /IDD/],
  ["derive:\n  A: { type: integer, from: B }\n  B: { type: integer, from: ID }", 7, /only what is derived above it/],
  ["derive:\n  A: { type: integer, from: A + 1 }", 7, /only what is derived above it/],
  ["derive:\n  A: { type: integer, from: ID }\ndeleteWhen: A = 1", 8, /only the file's own columns/],
  ["  X: { type: text, references: ACOUNT }", 6, /no spec for the entity ACOUNT. Did you mean ACCOUNT\?/],
  ["  X: { type: integer, references: ACCOUNT }", 6, /X is integer, but ACCOUNT's NO is text/],
  ["  X: { type: text, references: FX }", 6, /has 2 columns/],
  ["  X: text\nlookups:\n  f: { entity: FX, on: { A: X } }", 8, /on must give B/],
  ["  X: text\nlookups:\n  a: { entity: ACCOUNT, on: { NAME: X } }", 8, /NAME is not in the key/],
  ["  X: text\nlookups:\n  a: { entity: ACCOUNT, on: { NO: X }, asOf: X }", 8, /asOf must be a date/],
  [
    "lookups:\n  a: { entity: ACCOUNT, on: { NO: D } }\nderive:\n  D: { type: text, from: a.NAME }",
    7,
    /depends on a lookup/,
  ],
  ["id: N\nlookups:\n  a: { entity: THING, on: { ID: ID } }\nchecks:\n  c: { assert: a.N > 0 }", 8, /same entity/],
])("refuses %j", (text, line, message) => {
  const { entities, broken } = specsOf({ "a.yaml": HEAD + text, "account.yml": ACCOUNT, "fx.yaml": FX });
  expect([...entities.keys()].sort()).toEqual(["ACCOUNT", "FX"]);
  expect(broken).toEqual([{ file: "spec/a.yaml", entity: "THING", message: expect.stringMatching(message) }]);
  expect(broken[0]?.message).toMatch(new RegExp(`^spec/a.yaml line ${line}: `));
});

test.each([
  ["", /is empty/],
  ["mode: append", /entity is missing/],
  ["entity: A\nkey: X\ncolumns: { X: text }", /mode is missing. It must be one of snapshot, delta, append/],
  ["entity: A\nmode: snapshot\ncolumns: { X: text }", /line 2: a snapshot needs a key/],
  ["entity: A\nmode: snapshot\nkey: [Y]\ncolumns: { X: text }", /line 3: key names Y/],
  ["entity: A\nmode: append\ncolumns: { X: text }\ndeleteWhen: X = 'D'", /only for mode: delta/],
  ["entity: ../A\nmode: append\ncolumns: { X: text }", /letters and digits/],
  ["entity: GATEWAY_LOADS\nmode: append\ncolumns: { X: text }", /reserved/],
  [`entity: ${"A".repeat(56)}\nmode: append\ncolumns: { X: text }`, /over 63 bytes/],
])("refuses the whole of %j", (text, message) =>
  expect(specsOf({ "a.yaml": text }).broken[0]?.message).toMatch(message),
);

test.each([
  ["é".repeat(32), /over 63 bytes/],
  ["XMIN", /PostgreSQL keeps/],
])("the column name %s is refused only by a target that cannot have it", (name, message) => {
  const text = `${HEAD}  ${name}: text`;
  expect(specOf(text).columns[1]?.sqlName).toBe(name.toLowerCase());
  const home = homeWith({ "spec/a.yaml": text, "gateway.yaml": 'target: { url: "postgres://db/ods" }' });
  expect(readSpecs(home, readSettings(home)).broken[0]?.message).toMatch(message);
});

describe("specs together", () => {
  const plain = (entity: string, parent?: string) =>
    `entity: ${entity}\nmode: delta\nkey: K\ncolumns:\n  K: text\n  P: { type: text${parent ? `, references: ${parent}` : ""} }`;
  const outcome = (...texts: string[]) => {
    const { entities, broken } = specsOf(Object.fromEntries(texts.map((text, index) => [`${index}.yaml`, text])));
    return { sound: [...entities.keys()], messages: broken.map(({ message }) => message) };
  };

  test("parents come first, and an entity may refer to itself", () => {
    expect(outcome(plain("C", "B"), plain("B", "A"), plain("A", "A"))).toEqual({
      sound: ["A", "B", "C"],
      messages: [],
    });
  });

  test("a broken parent stops its children and nothing else", () => {
    const { sound, messages } = outcome(plain("C", "B"), plain("B", "A"), `${plain("A")}\n[`, plain("D"));
    expect(sound).toEqual(["D"]);
    expect(messages[1]).toBe("spec/1.yaml line 6: A cannot be looked up until spec/2.yaml is mended.");
  });

  test("a cycle is named", () => {
    const { sound, messages } = outcome(plain("A", "B"), plain("B", "A"));
    expect([sound, messages.length]).toEqual([[], 2]);
    expect(messages[1]).toContain("A > B > A form a cycle");
  });

  test.each([
    ["a", "A"],
    ["A-B", "A_B"],
    ["A", "A_HISTORY"],
  ])("%s and %s clash", (first, second) => {
    expect(outcome(plain(first), plain(second))).toEqual({
      sound: [],
      messages: [expect.stringContaining("spec/1.yaml"), expect.stringContaining("spec/0.yaml")],
    });
  });

  test("jobs, drafts and other files are not specs", () => {
    const specs = specsOf({ "jobs/j.yaml": "job: J", ".#a.yaml": "[", "a.yaml~": "[", "notes.txt": "[" });
    expect(specs).toEqual({ entities: new Map(), broken: [] });
  });

  test("sources come from a sites file, whose variables need not be set", () => {
    const specs = specsOf({
      "a.yaml": `${HEAD}sources: sites.csv`,
      "jobs/sites.csv": "source,url\ndel01,${NOT_SET}\n",
    });
    expect(specs.entities.get("THING")?.sources).toEqual(["DEL01"]);
  });
});

describe("lookups", () => {
  const booking = () => specsOf({ "a.yaml": BOOKING, "b.yaml": ACCOUNT, "c.yaml": FX }).entities.get("BOOKING")!;

  test("follow the other's key, and read only what expressions name", () => {
    expect(booking().lookups).toMatchObject([
      {
        entity: "ACCOUNT",
        on: [{ theirs: { sqlName: "no" }, ours: "no" }],
        reads: [],
        asOf: "file",
        missing: "reject",
      },
      { name: "account", reads: [{ sqlName: "account_id", type: "integer" }], missing: "warn" },
      {
        name: "fx",
        on: [{ ours: "ccy" }, { ours: "home" }],
        reads: [{ name: "RATE", scale: 4 }],
        asOf: { column: "on" },
      },
    ]);
  });

  test("wait only for the derived columns that need none", () => {
    expect(derivedBeforeLookups(booking()).map(({ name }) => name)).toEqual(["HOME"]);
  });

  test("are read through the scope", () => {
    const spec = booking();
    const scope = expressionScope(spec, {
      column: (name) => () => (name === "amount" ? 115n : null),
      lookup: (lookup, name) => () => (lookup === "fx" && name === "rate" ? 15000n : null),
    });
    expect(compileValue(spec.derive[0]!.from, scope, spec.derive[0]!)(0)).toBe(173n);
  });

  test("are left out, with what depends on them, of a spec read on its own", () => {
    const spec = readSpecFile(join(homeWith({ "b.yaml": `${BOOKING}calendar: bank` }), "b.yaml"));
    expect(spec).toMatchObject({ lookups: [], derive: [{ name: "HOME" }], checks: [{ name: "positive" }] });
    expect(spec.leftOut).toEqual([
      ...["lookup of ACCOUNT", "lookup of FX"],
      ...["derived column LOCAL", "derived column TWICE", "derived column ACCOUNT_ID", "check small", "calendar bank"],
    ]);
  });
});
