// Mending works on records, so it must work in every format and for every kind of delivery.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { describe, expect, it } from "vitest";
import { parquetOf, text as textColumn } from "../format/parquet/support.js";
import { book } from "../format/workbook/support.js";
import { makeHome, type TestHome } from "../support/home.js";

type Row = [id: string, quantity: string];
const rowsWith = (quantity: string): Row[] => [
  ["A", "1"],
  ["B", quantity],
  ["C", "3"],
];
const WHY = ["--reason", "a test"];
const lines = (all: string[]) => `${all.join("\n")}\n`;
const csv = (rows: Row[]) => lines(["ID,QTY", ...rows.map((row) => row.join())]);
const zip = (members: Record<string, string>) =>
  zipSync(Object.fromEntries(Object.entries(members).map(([name, text]) => [name, strToU8(text)])));

const COLUMNS = "columns: { ID: text, QTY: integer }";
const PLACED = "columns: { ID: { type: text, width: 2 }, QTY: { type: integer, width: 3 } }";
const fixed = ([id, quantity]: Row) => id.padEnd(2) + quantity.padStart(3);
const specOf = (more: string, entity = "ITEM", manifest = 'name: "item-{date}.*"') =>
  `entity: ${entity}\nmode: delta\nkey: [ID]\ndue: never\nmanifest: { ${manifest} }\n${more}\n`;

const FORMATS: Record<string, { more: string; manifest?: string; file(rows: Row[]): string | Uint8Array }> = {
  gzip: { more: COLUMNS, file: (rows) => gzipSync(csv(rows)) },
  "no names": { more: `${COLUMNS}\nheader: false`, file: (rows) => lines(rows.map((row) => row.join())) },
  escaped: { more: `${COLUMNS}\ndelimiter: "~|~"\nescape: '\\'`, file: (rows) => csv(rows).replaceAll(",", "~|~") },
  "a code page": { more: `${COLUMNS}\nencoding: windows-1250`, file: csv },
  "fixed width": { more: `${PLACED}\nheader: false`, file: (rows) => lines(rows.map(fixed)) },
  "no line ends": { more: `${PLACED}\nheader: false\nrecordLength: 5`, file: (rows) => rows.map(fixed).join("") },
  workbook: { more: COLUMNS, file: (rows) => book([["ID", "QTY"], ...rows]) },
  "JSON Lines": {
    more: `${COLUMNS}\nformat: json`,
    file: (rows) => lines(rows.map(([ID, QTY]) => JSON.stringify({ ID, QTY }))),
  },
  "JSON on one line": {
    more: `${COLUMNS}\nformat: json`,
    file: (rows) => JSON.stringify(rows.map(([ID, QTY]) => ({ ID, QTY }))),
  },
  XML: {
    more: `${COLUMNS}\nformat: xml\nrecords: { path: all/item }`,
    file: (rows) => lines(["<all>", ...rows.map(([id, quantity]) => `<item ID="${id}" QTY="${quantity}"/>`), "</all>"]),
  },
  Parquet: {
    more: COLUMNS,
    file: (rows) =>
      parquetOf({ ID: textColumn(...rows.map(([id]) => id)), QTY: textColumn(...rows.map(([, each]) => each)) }),
  },
  "record types": {
    more: `columns: { SHOP: { type: text, group: shop, field: 2 }, ID: { type: text, field: 2 }, QTY: integer }
header: false\nrecords: { take: "D|*", groups: { shop: "S|*" } }`,
    manifest: 'name: "item-{date}.*", header: "H|{date}", trailer: "T|{count}"',
    file: (rows) => lines(["H|20260301", "S|North", ...rows.map((row) => `D|${row.join("|")}`), "T|3"]),
  },
};

const items = (home: TestHome, table = "item") =>
  home.query(`select id, qty from ods.${table} order by id`).map(({ id, qty }) => [id, String(qty)]);

function expectMended(home: TestHome, result: { status: number | null; stderr: string }, table?: string): void {
  expect(result.status, result.stderr).toBe(0);
  expect(items(home, table)).toEqual(rowsWith("2"));
  expect(home.gateway("reconcile").status).toBe(0);
}

describe.each(Object.entries(FORMATS))("%s", (_, { more, manifest, file }) => {
  function sent(rules = "") {
    const home = makeHome({ "spec/item.yaml": specOf(`${more}\n${rules}`, "ITEM", manifest) });
    const [{ problems }] = home.gateway("load", home.write("item-20260301.dat", file(rowsWith("x")))).json;
    expect(problems).toMatchObject([{ code: "bad-value", column: "QTY" }]);
    return { home, line: problems[0].line };
  }

  it("takes a typed cell, and a copy", () => {
    const { home, line } = sent();
    expect(home.gateway("mend", "1", "--set", `${line}:QTY=y`, ...WHY).json[0].problems).toMatchObject([
      { line, value: "y" },
    ]);
    expect(home.gateway("mend", "1", home.write("copy", file(rowsWith("z"))), ...WHY).json[0].problems).toMatchObject([
      { value: "z" },
    ]);
    expectMended(home, home.gateway("mend", "1", "--set", `${line}:QTY=2`, ...WHY));
  });

  it.each(["rows.txt", "rows.xlsx"])("takes its rejected rows back from %s", (name) => {
    const { home } = sent("maxRejects: 1");
    home.gateway("rejects", "1", "-o", home.path(name));
    const written = readFileSync(home.path(name));
    if (name.endsWith("txt")) home.write(name, String(written).replace("x", "2"));
    else {
      const parts = unzipSync(written);
      const sheet = Object.keys(parts).find((path) => path.includes("worksheets/"))!;
      home.write(name, zipSync({ ...parts, [sheet]: strToU8(strFromU8(parts[sheet]!).replace(">x<", ">2<")) }));
    }
    expectMended(home, home.gateway("mend", "1", home.path(name), "--yes", ...WHY));
  });
});

it("holds a typed amount to the sender's total where the original did not add up, and a copy to none", () => {
  const manifest = 'name: "item-{date}.csv", trailer: "T,{count},{sum:QTY}"';
  const home = makeHome({ "spec/item.yaml": specOf(COLUMNS, "ITEM", manifest) });
  home.gateway("load", home.write("item-20260301.csv", `${csv(rowsWith("x"))}T,3,6\n`));
  expect(home.gateway("mend", "1", "--set", "3:QTY=5", ...WHY).json[0].problems[0].message).toContain("add up to 9");
  expectMended(home, home.gateway("mend", "1", "--set", "3:QTY=2", ...WHY));

  for (const copy of [`${csv(rowsWith("7"))}T,3,6\n`, csv(rowsWith("8"))])
    expect(
      home.gateway(
        "mend",
        home.gateway("files").json.at(-1).id + "",
        home.write("copy.csv", copy),
        "--whole",
        "--yes",
        ...WHY,
      ).status,
    ).toBe(0);
  expect(items(home)).toEqual(rowsWith("8"));
});

describe("a delivery in parts", () => {
  function sent(rules = "") {
    const manifest = 'name: "dt={date}/part-{part}.csv", checksum: "{name}.md5", done: _SUCCESS';
    const home = makeHome({ "spec/item.yaml": specOf(`${COLUMNS}\n${rules}`, "ITEM", manifest) });
    const [first, ...others] = rowsWith("x");
    for (const [at, text] of [csv([first!]), csv(others)].entries()) {
      home.write(`sent/dt=20260301/part-${at}.csv`, text);
      home.write(`sent/dt=20260301/part-${at}.csv.md5`, createHash("md5").update(text).digest("hex"));
    }
    home.write("sent/dt=20260301/_SUCCESS", "");
    home.gateway("load", home.path("sent"));
    return home;
  }

  it.each(["2:QTY=2", "part-1.csv:2:QTY=2", "dt=20260301/part-1.csv:2:QTY=2"])("takes %s", (cell) => {
    const home = sent();
    expect(home.gateway("mend", "1", "--set", "3:QTY=2", ...WHY).stderr).toContain(
      "dt=20260301/part-1.csv:3:QTY=VALUE",
    );
    expectMended(home, home.gateway("mend", "1", "--set", cell, ...WHY));
  });

  it("takes a copy of the part that is at fault", () => {
    const home = sent();
    expectMended(home, home.gateway("mend", "1", home.write("part-1 (1).csv", csv(rowsWith("2").slice(1))), ...WHY));
  });

  it("takes its rejected rows back", () => {
    const home = sent("maxRejects: 1");
    expectMended(home, home.gateway("mend", "1", home.write("rows.csv", csv([["B", "2"]])), "--yes", ...WHY));
  });
});

describe("a file of several entities", () => {
  const members = (quantity: string) => ({ "a.csv": csv(rowsWith("2")), "b.csv": csv(rowsWith(quantity)) });
  function sent(rules = "") {
    const share = (entity: string) =>
      specOf(`${COLUMNS}\nmember: ${entity}.csv\n${rules}`, entity, 'name: "all-{date}.zip"');
    const home = makeHome({ "spec/a.yaml": share("a"), "spec/b.yaml": share("b") });
    home.gateway("load", home.write("all-20260301.zip", zip(members("x"))));
    return home;
  }

  it.each([
    ["a cell", () => ["--set", "3:QTY=2"]],
    ["a copy of the zip", (home: TestHome) => [home.write("copy.zip", zip(members("2")))]],
    ["a copy of one member", (home: TestHome) => [home.write("b.csv", csv(rowsWith("2")))]],
  ])("takes %s, and loads every share", (_, words) => {
    const home = sent();
    expectMended(home, home.gateway("mend", "2", ...words(home), ...WHY), "b");
    expect(items(home, "a")).toEqual(rowsWith("2"));
  });

  it("takes one share's rejected rows back", () => {
    const home = sent("maxRejects: 1");
    expectMended(home, home.gateway("mend", "2", home.write("rows.csv", csv([["B", "2"]])), "--yes", ...WHY), "b");
    expect(home.gateway("files").json.map(({ status }) => status)).toEqual([
      "replaced",
      "replaced",
      "loaded",
      "loaded",
    ]);
  });
});

it.each(["daily", "any"])("keeps a file's place among its date's, with sequence: %s", (sequence) => {
  const name = sequence === "daily" ? "item-{date}-{seq}.csv" : "item-{date}-*.csv";
  const home = makeHome({
    "spec/item.yaml": specOf(`${COLUMNS}\nsequence: ${sequence}\nmaxRejects: 1`, "ITEM", `name: "${name}"`),
  });
  const files: Row[][] = [[["C", "9"]], rowsWith("x").slice(0, 2), [["C", "3"]]];
  for (const [at, rows] of files.entries()) home.gateway("load", home.write(`item-20260301-${at + 1}.csv`, csv(rows)));
  const copy = home.write("copy.csv", csv(rowsWith("2").slice(0, 2)));
  expectMended(home, home.gateway("mend", "2", copy, "--whole", "--yes", ...WHY));
  expect(home.gateway("files", "--status", "loaded").json.map((file) => file.sequence)).toEqual([1, 3, 2]);
});

describe("a file that is converted", () => {
  function sent(text: string) {
    const home = makeHome({
      "spec/item.yaml": specOf(`${COLUMNS}\nconvert: colons`),
      "gateway.yaml": `converters: { colons: [${JSON.stringify(process.execPath)}, colons.cjs] }\n`,
      "colons.cjs": `const text = require("fs").readFileSync(0, "utf8");
        if (!text.includes(":")) process.exit(1);
        process.stdout.write(text.replaceAll(":", ","));`,
    });
    expect(home.gateway("load", home.write("item-20260301.dat", text)).status).toBe(1);
    return home;
  }
  const colons = (quantity: string) => csv(rowsWith(quantity)).replaceAll(",", ":");

  it("takes a typed cell", () => {
    const home = sent(colons("x"));
    expectMended(home, home.gateway("mend", "1", "--set", "3:QTY=2", ...WHY));
  });

  it.each([colons("x"), "nonsense\n"])("takes a copy in the sender's format", (original) => {
    const home = sent(original);
    expectMended(home, home.gateway("mend", "1", home.write("copy.dat", colons("2")), ...WHY));
    expect(home.gateway("rebuild", "ITEM", "--yes").status).toBe(0);
  });
});
