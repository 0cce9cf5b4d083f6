// A column that ends, and one that no table keeps, in every kind of file.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { makeHome, statuses, type TestHome } from "../support/home.js";
import { integers, parquetOf, text } from "./parquet/support.js";
import { book } from "./workbook/support.js";

type Table = (string | number)[][];
interface Form {
  /** More of the spec. */
  settings?: string;
  widths?: boolean;
  write(table: Table): string | Buffer;
}

const lines = (rows: Table, spell: (row: Table[number]) => string) => rows.map((row) => `${spell(row)}\n`).join("");
const padded = (row: Table[number]) => row.map((value) => String(value).padEnd(8)).join("");
const recordsOf = ([names, ...rows]: Table) => rows.map((row) => names!.map((name, at) => [name, row[at]] as const));

const FORMS: Record<string, Form> = {
  delimited: { write: (table) => lines(table, (row) => row.join(",")) },
  "delimited, without names": {
    settings: "header: false",
    write: ([, ...rows]) => lines(rows, (row) => row.join(",")),
  },
  "fixed width": { widths: true, write: (table) => lines(table, padded) },
  "fixed width, without names": {
    widths: true,
    settings: "header: false",
    write: ([, ...rows]) => lines(rows, padded),
  },
  workbook: { write: (table) => book(table) },
  "workbook, without names": { settings: "header: false", write: ([, ...rows]) => book(rows) },
  json: { settings: "format: json", write: (table) => JSON.stringify(recordsOf(table).map(Object.fromEntries)) },
  xml: {
    settings: "format: xml\nrecords: { path: all/row }",
    write: (table) =>
      `<all>${recordsOf(table)
        .map((record) => `<row>${record.map(([name, value]) => `<${name}>${value}</${name}>`).join("")}</row>`)
        .join("")}</all>`,
  },
  parquet: {
    write([names, ...rows]) {
      const columnAt = (at: number) => (at === 0 ? integers : text)(...rows.map((row) => row[at] as number));
      return parquetOf(Object.fromEntries(names!.map((name, at) => [name, columnAt(at)])));
    },
  },
};

function homeWith({ settings = "", widths }: Omit<Form, "write">, columns: Record<string, string>) {
  const listed = Object.entries(columns).map(
    ([name, type]) => `  ${name}: { type: ${type}${widths ? ", width: 8" : ""} }`,
  );
  const top = 'entity: PET\nmode: snapshot\nkey: [ID]\ndue: never\nmanifest: { name: "pets-{date:yyyyMMdd}.dat" }';
  return makeHome({ "spec/pet.yaml": `${top}\n${settings}\ncolumns:\n${listed.join("\n")}\n` });
}

const load = (home: TestHome, day: number, content: string | Buffer) =>
  home.gateway("load", home.write(`pets-2009070${day}.dat`, content)).json[0];

describe.each(Object.entries(FORMS))("%s", (_, form) => {
  test("an ignored column opens no version, is in no table, and lets no other column in", () => {
    const home = homeWith(form, { ID: "integer", SENT: "ignore", NAME: "text", BATCH: "ignore" });
    const table = (sent: string): Table => [
      ["ID", "SENT", "NAME", "BATCH"],
      [1, sent, "Rex", `b${sent}`],
      [2, sent, "Tom", `b${sent}`],
    ];
    expect(load(home, 1, form.write(table("t1")))).toMatchObject({ status: "loaded", counts: { inserted: 2 } });
    expect(load(home, 2, form.write(table("t2")))).toMatchObject({ status: "loaded", counts: { unchanged: 2 } });
    expect(home.query("select id, name from ods.pet order by id")).toEqual([
      { id: 1, name: "Rex" },
      { id: 2, name: "Tom" },
    ]);
    expect(Object.keys(home.query("select * from imp.pet")[0])).not.toContain("sent");
    expect(load(home, 3, form.write(table("t3").map((row) => [...row, "AGE"]))).status).toBe("quarantined");

    expect(home.gateway("reconcile", "PET").status).toBe(0);
    expect(home.gateway("export", "PET", "-o", "out.txt").status).toBe(0);
    expect(home.gateway("check", "out.txt").status).toBe(0);
  });

  test("files after a column's until may lack it, and those up to it may not", () => {
    const home = homeWith(form, { ID: "integer", NAME: "text", FAX: "text, required: true, until: 2009-07-01" });
    const table: Table = [
      ["ID", "NAME", "FAX"],
      [1, "Rex", "555"],
    ];
    const without = form.write(table.map((row) => row.slice(0, 2)));
    expect(load(home, 1, without).status).toBe("quarantined");
    expect(load(home, 1, form.write(table)).status).toBe("loaded");
    expect(load(home, 2, without).status).toBe("loaded");
    expect(home.gateway("rebuild", "PET", "--yes").status).toBe(0);
    expect(home.query("select fax, _valid_from as day from ods.pet_history order by day")).toEqual([
      { fax: "555", day: "2009-07-01" },
      { fax: null, day: "2009-07-02" },
    ]);
  });
});

test("without names, the fields after a column that has ended move up", () => {
  const home = homeWith({ settings: "header: false" }, { ID: "integer", FAX: "text, until: 2009-07-01", NAME: "text" });
  load(home, 1, "1,555,Rex\n");
  load(home, 2, "1,Rex\n");
  expect(home.query("select fax, name from ods.pet")).toEqual([{ fax: null, name: "Rex" }]);
});

test("in a sheet without names, such a move cannot be seen, and is refused", () => {
  const home = homeWith({ settings: "header: false" }, { ID: "integer", FAX: "text, until: 2009-07-01", NAME: "text" });
  expect(load(home, 1, book([[1, "555", "Rex"]])).status).toBe("loaded");
  expect(load(home, 2, book([[1, "Rex"]])).problems).toMatchObject([{ code: "columns-mismatch", column: "NAME" }]);
  expect(load(home, 2, book([[1, null, "Rex"]])).status).toBe("loaded");
});

test("an ignored column is found by an alias or a field, may be absent, and never takes a kept column's field", () => {
  const ignored = { "Margin %": "ignore", SENT: "ignore, aliases: [Exported]", BLANK: "ignore, field: 1" };
  const home = homeWith({}, { ID: "integer", "Margin.": "integer", ...ignored });
  load(home, 1, ",margin %,ID,margin,exported\nx,1%,7,30,now\n");
  expect(load(home, 2, "ID,Margin\n7,30\n")).toMatchObject({ status: "loaded", counts: { unchanged: 1 } });
  expect(home.query("select id, margin from ods.pet")).toEqual([{ id: 7, margin: 30 }]);
});

test("a column that was kept is ignored after a rebuild, which takes its versions away", () => {
  const spec = (type: string) => `entity: PET\nmode: snapshot\nkey: [ID]\ncolumns:\n  ID: integer\n  SENT: ${type}\n`;
  const home = makeHome({ "spec/pet.yaml": spec("text") });
  for (const day of [1, 2]) home.drop(`${day}.txt`, "PET", `2009-07-0${day}`, ["ID|SENT", `1|t${day}`]);
  home.gateway("run");
  home.write("spec/pet.yaml", spec("ignore"));
  home.drop("3.txt", "PET", "2009-07-03", ["ID|SENT", "1|t3"]);
  expect(home.gateway("run").stderr).toContain("gateway rebuild PET");
  expect(statuses(home.gateway("rebuild", "PET", "--yes"))["3.txt"]).toBe("loaded");
  expect(home.query("select _valid_from as day from ods.pet_history")).toEqual([{ day: "2009-07-01" }]);
});

test.each([
  ["key: [A]\ncolumns: { A: ignore, B: text }", "key names A, which is ignored"],
  ["columns: { A: ignore }", "every column is ignored"],
  ["columns: { A: { type: ignore, required: true }, B: text }", "A is ignored, so its required would have no effect"],
  ["columns: { A: ignore, B: { type: text, width: 2 } }", "A needs either position"],
  ["columns: { A: ignore, B: { type: text, aliases: [a] } }", "alias a already means A"],
  ["columns: { B: text }\nderive: { A: { type: ignore, from: B } }", "must be one of"],
  ["columns: { A: { type: text, since: 2009-07-02, until: 2009-07-01 } }", "until is before its since"],
  ["key: [A]\ncolumns: { A: { type: text, until: 2009-07-01 } }", "Remove until, or give it a default"],
  ["start: 2009-07-02\nend: 2009-07-01\ncolumns: { A: text }", "end is before start"],
])("a spec is refused for %j", (settings, message) => {
  const home = makeHome({ "spec/pet.yaml": `entity: PET\nmode: append\n${settings}\n` });
  expect(home.gateway("status").stderr).toContain(message);
});

test.each(Object.entries(FORMS))("a %s file with such columns can be mended, and rebuilt afterwards", (_, form) => {
  const columns = { ID: "integer", SENT: "ignore", NAME: "text, values: [Rex]", FAX: "text, until: 2009-06-30" };
  const home = homeWith(form, columns);
  const table: Table = [
    ["ID", "SENT", "NAME"],
    [1, "t1", "Rx"],
  ];
  const { id, problems } = load(home, 1, form.write(table));
  const mended = home.gateway("mend", String(id), "--set", `${problems[0].line}:NAME=Rex`, "--reason", "typo");
  expect(mended.status, mended.stderr).toBe(0);
  expect(home.gateway("rebuild", "PET", "--yes").status).toBe(0);
  expect(home.query("select id, name, fax from ods.pet")).toEqual([{ id: 1, name: "Rex", fax: null }]);
});

test.each(Object.entries(FORMS).filter(([, { widths }]) => widths))("the rejects of %s can be sent back", (_, form) => {
  const settings = `${form.settings ?? ""}\nmaxRejects: 1`;
  const columns = (name: string) => ({ ID: "integer", SENT: "ignore", NAME: name, BATCH: "ignore" });
  for (const out of ["rejects.txt", "rejects.xlsx"]) {
    const home = homeWith({ ...form, settings }, columns("text, values: [Rex]"));
    const table = [
      ["ID", "SENT", "NAME", "BATCH"],
      [1, "t1", "Rex", "b"],
      [2, "t1", "Tom", "b"],
    ];
    const id = String(load(home, 1, form.write(table)).id);
    home.gateway("rejects", id, "-o", out);
    home.write("spec/pet.yaml", readFileSync(home.path("spec/pet.yaml"), "utf8").replace(", values: [Rex]", ""));
    const mended = home.gateway("mend", id, out, "--reason", "Tom is a pet", "--yes");
    expect(home.query("select name from ods.pet order by id"), out + mended.stdout + mended.stderr).toEqual([
      { name: "Rex" },
      { name: "Tom" },
    ]);
  }
});

test("a rename that comes with a new column is not advised as a column that ends and another that begins", () => {
  const home = makeHome({ "spec/pet.yaml": "entity: PET\nmode: append\ncolumns: { ID: integer, EMAIL: text }\n" });
  home.drop("1.txt", "PET", "2009-07-01", ["ID|CONTACT|PHONE", "1|a|b"]);
  const advice = { message: expect.stringContaining('"aliases" instead') };
  expect(home.gateway("run").json[0].problems).toMatchObject([advice, advice, advice]);
});
