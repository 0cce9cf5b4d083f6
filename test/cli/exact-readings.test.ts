import { spawnSync } from "node:child_process";
import { chmodSync, chownSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { makeHome } from "../support/home.js";

const specOf = (key: string, columns: string, more = "") =>
  `entity: T\nmode: snapshot\nkey: [${key}]\ncalendar: any\ncolumns: { ${columns} }\n${more}`;

test("query prints no false digit", () => {
  const home = makeHome({
    "spec/t.yaml": specOf("BIG", "BIG: { type: decimal, precision: 24, scale: 0 }, P: { type: decimal, scale: 1 }"),
  });
  home.drop("t.txt", "T", "20240101", ["BIG|P", "55555555555555555551|0.1", "55555555555555555552|0.2"]);
  home.gateway("run");
  expect(home.query("select big from ods.t order by p")).toEqual([
    { big: "55555555555555555551" },
    { big: "55555555555555555552" },
  ]);
  expect(home.query("select sum(p) as p from imp.t")).toEqual([{ p: 0.3 }]);
});

test("a snapshot loads with a key in the second of two repeated hours, if it lacks the first", () => {
  const home = makeHome({ "spec/t.yaml": specOf("ID, AT", "ID: integer, AT: { type: timestamp, zone: Europe/Rome }") });
  home.drop("t.txt", "T", "20240101", ["ID|AT", "1|2023-10-29T00:30Z", "2|2023-10-29T01:30Z"]);
  expect(home.gateway("run").json).toMatchObject([{ status: "loaded", counts: { inserted: 2 } }]);
});

test("a total is of the values as their column reads them, before any rounding", () => {
  const columns =
    'A: { type: decimal, scale: 2, impliedDecimals: true }, B: { type: decimal, scale: 1, decimalMark: ",", extraDigits: cut }';
  const manifest = 'manifest: { name: "t-{date}.txt", trailer: ["END|{sum:A}|{sum:B}"] }';
  const home = makeHome({ "spec/t.yaml": specOf("A", columns, manifest) });
  const file = home.write("t-20240101.txt", "A|B\n00150|0,25\n2.25|0,25\nEND|00375|0,5\n");
  expect(home.gateway("load", file).json[0].status).toBe("loaded");
});

test("swapped columns get a hint, and a number whose decimals may be implied gets none", () => {
  const hintsOf = (columns: string, record: string) => {
    const home = makeHome({
      "spec/t.yaml": specOf("ID", columns, 'header: false\nmanifest: { name: "t-{date}.txt" }'),
    });
    return home.exec(["check", home.write("t-20240101.txt", `${record}\n`)]).stdout;
  };
  expect(hintsOf("ID: integer, DAY: date", "2024-01-01|7")).toContain("look swapped");
  const fixed = hintsOf("ID: { type: integer, width: 1 }, SUM: { type: decimal, scale: 2, width: 6 }", "1001035");
  expect(fixed).toContain("impliedDecimals");
  expect(fixed).not.toContain("look swapped");
});

test("a trailer with many wildcards is quickly found missing", () => {
  const manifest = `manifest: { name: "*t*-*{date}.txt", trailer: ["${"*,".repeat(12)}{count}"] }`;
  const home = makeHome({ "spec/t.yaml": specOf("A", "A: text", manifest) });
  const load = (date: string, end: string) =>
    home.gateway("load", home.write(`T-${date}.txt`, `A\n1\n${"x,".repeat(200)}${end}\n`)).json[0];
  expect(load("20240101", "1").status).toBe("loaded");
  expect(load("20240102", "x").problems).toMatchObject([{ code: "count-mismatch" }]);
});

const canBeAnalyst = process.getuid?.() === 0 && spawnSync("sqlite3", ["-version"]).status === 0;

test.skipIf(!canBeAnalyst)("an analysts' group reads the tables and nothing else", () => {
  const ANALYST = { uid: 54321, gid: 54322 };
  const home = makeHome();
  const read = (file: string, sql: string, who = ANALYST) =>
    spawnSync("sqlite3", ["-readonly", home.path("data", file), sql], { ...who, cwd: "/", encoding: "utf8" });
  home.drop("a.txt", "CUSTOMER", "20090701", ["ID|NAME", "1|Ada"]);
  home.gateway("run");
  chmodSync(dirname(home.dir), 0o755);
  for (const name of ["data", "data/ods.db", "data/import.db"]) chownSync(home.path(name), 0, ANALYST.gid);
  chmodSync(home.path("data"), 0o2710);
  home.drop("b.txt", "CUSTOMER", "20090702", ["ID|NAME", "1|Ada", "2|Ben"]);
  for (const command of [["run"], ["status"], ["backup", home.path("backup")], ["query", "select 1"]]) {
    expect(home.exec(command).status).toBe(0);
    for (const file of ["ods.db", "import.db"]) expect(read(file, "select count(*) from customer").stdout).toBe("2\n");
  }
  expect(read("control.db", "select count(*) from files").stderr).toContain("unable to open");
  expect(read("ods.db", "select 1 from customer", { uid: 54323, gid: 54323 }).stderr).toContain("unable to open");
});
