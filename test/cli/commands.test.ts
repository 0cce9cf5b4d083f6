import { existsSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { CUSTOMER_SPEC, makeHome, stamped, statuses } from "../support/home.js";

const ROWS = ["ID|NAME", "1|Ada", "2|Ben"];

it("a delta of 12,345 rows is counted, and PUBLIC in DOB is quarantined with no table changed", () => {
  const home = makeHome({ "spec/c.yaml": `${CUSTOMER_SPEC.replace("snapshot", "delta")}  DOB: date\n` });
  const lines = (count: number, nameOf: (id: number) => string) => [
    "ID|NAME|DOB",
    ...Array.from({ length: count }, (_, id) => `${id}|${nameOf(id)}|1980-02-29`),
  ];
  home.drop(
    "1.txt",
    "CUSTOMER",
    "20090630",
    lines(12_045, () => "old"),
  );
  home.drop(
    "2.txt",
    "CUSTOMER",
    "20090701",
    lines(12_345, (id) => (id < 45 ? "old" : "new")),
  );
  expect(home.gateway("run").json[1].counts).toMatchObject({
    received: 12_345,
    updated: 12_000,
    inserted: 300,
    unchanged: 45,
  });

  const tables = () => ["imp.customer", "ods.customer_history"].map((table) => home.query(`select * from ${table}`));
  const before = tables();
  home.drop("3.txt", "CUSTOMER", "20090702", ["ID|NAME|DOB", "1|Ada|1980-02-29", "2|Be\u200bn\u001b[2J|PUBLIC"]);
  const { status, json } = home.gateway("run");
  expect([status, json[0].status]).toEqual([1, "quarantined"]);
  expect(json[0].problems).toEqual([
    { code: "bad-value", message: expect.stringContaining("PUBLIC"), line: 4, column: "DOB", value: "PUBLIC" },
  ]);
  expect(tables()).toEqual(before);

  const report = readFileSync(home.path("quarantine/3-3.txt.report.txt"), "utf8");
  expect(home.exec(["show", "3"]).stdout).toBe(report);
  expect(report).toContain(
    [
      "      ID | NAME                   | DOB",
      "      2  | Be<U+200B>n<U+001B>[2J | PUBLIC",
      "                                    ^^^^^^",
    ].join("\n"),
  );
  for (const part of ["line 4, DOB", "the manifest says 2; found 2", "gateway retry 3", "gateway discard 3"])
    expect(report).toContain(part);
  expect(home.gateway("show", "3").json).toEqual(json);
});

it("a report groups like problems, lists the first and counts the rest", () => {
  const home = makeHome();
  home.drop("a.txt", "CUSTOMER", "20090701", ["ID|NAME", ...Array.from({ length: 1500 }, (_, row) => `x${row}|Ada`)]);
  const [file] = home.gateway("run").json;
  expect([file.problems.length, file.moreProblems]).toEqual([1000, 500]);
  const report = home.exec(["show", "1"]).stdout;
  expect(report.match(/^PROBLEM.*/gm)).toEqual([expect.stringContaining("1,500 times")]);
  expect(report).toContain("and 500 more");
});

it("a report says why maxRejects did not let a file load", () => {
  const home = makeHome({
    "spec/c.yaml": `${CUSTOMER_SPEC}  DOB: date\nmaxRejects: 3\n`,
    "many.txt": stamped("CUSTOMER", "20090701", ["ID|NAME|DOB", "1||x", "2||x", "3||x", "4||x", "5||"]),
    "keyless.txt": stamped("CUSTOMER", "20090701", ["ID|NAME|DOB", "1||x", "2||x", "x||"]),
  });
  const { stdout } = home.exec(["check", "many.txt", "keyless.txt"]);
  expect(stdout).toContain("4 of the 5 rows cannot load, and maxRejects is 3 rows.");
  expect(stdout).toMatch(/bad-value, ID.*\n\s*Hint: maxRejects does not cover/);
});

it.each([
  [["nonsense"], "unknown command"],
  [["run", "--nonsense"], "unknown option"],
  [["run", "--home", "inbox"], "not a gateway home"],
  [["load", "missing.txt"], "There is no file missing.txt"],
  [["load", "spec"], "is a folder"],
  [["show", "1; drop"], "no file with the id"],
  [["files", "--status", "lost"], "not a status"],
  [["query", "select * from nowhere"], "nowhere\nTables are named"],
  [["query", "select 1; select 2"], "statement"],
  [["stamp", "spec/customer.yaml", "--entity", "A", "--date", "20090231"], "not a date"],
])("wrong usage is status 2, in a sentence: %j", (args, words) => {
  const { status, stdout, stderr } = makeHome().gateway(...args);
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toContain(words);
  expect(stderr).not.toMatch(/^\s+at /m);
});

it("init makes a home whose example loads, and overwrites nothing", () => {
  const home = makeHome({ "new/.gitignore": "mine" });
  expect(home.exec(["init", "new"]).status).toBe(0);
  expect(readFileSync(home.path("new/.gitignore"), "utf8")).toBe("mine");
  for (const folder of ["inbox", "archive", "quarantine", "data"])
    expect(readFileSync(home.path("new", folder, ".gitignore"), "utf8")).toBe("*\n");
  expect(Object.values(statuses(home.exec(["run", "--home", "new", "--json"])))).toEqual(["loaded", "loaded"]);
  expect(home.gateway("--home", "new", "status").status).toBe(0);
  expect(home.gateway("init", "new").json).toMatchObject([{ created: [] }]);
  home.exec(["init", "other"]);
  expect(readFileSync(home.path("other/.gitignore"), "utf8")).toContain("/data/");
});

it("status shows every source, and is 1 while one is late", () => {
  const home = makeHome({ "spec/c.yaml": `${CUSTOMER_SPEC.replace("due: never\n", "")}sources: [A, B]\n` });
  expect(home.gateway("status")).toMatchObject({ status: 0, stderr: "" });
  home.drop("a.txt", "customer@a", "20090701", ROWS);
  home.gateway("run");
  expect(home.gateway("status")).toMatchObject({
    status: 1,
    json: [
      { feed: "CUSTOMER@A", lastDate: "2009-07-01", nextExpected: "2009-07-02", late: true },
      { feed: "CUSTOMER@B", lastDate: null, late: false },
    ],
  });
  expect(home.exec(["status"]).stdout).toMatch(/CUSTOMER@A +2009-07-01 +2009-07-02 +late/);
  expect([
    home.gateway("files", "--feed", "customer").json.length,
    home.gateway("files", "--feed", "CUSTOMER@B").json.length,
  ]).toEqual([1, 0]);
});

describe("check", () => {
  it("judges and records nothing, by a home or by one spec", () => {
    const home = makeHome({
      "spec/c.yaml": CUSTOMER_SPEC,
      "good.txt": stamped("CUSTOMER", "20090701", ROWS),
      "bad.txt": "CUSTOMER|29990701|9\nID|NAME\n",
      "future.txt": stamped("CUSTOMER", "29990701", ROWS),
    });
    for (const extra of [[], ["--spec", "spec/c.yaml", "--home", "nowhere"]]) {
      const result = home.gateway("check", "good.txt", "bad.txt", "future.txt", ...extra);
      expect(result.status).toBe(1);
      expect(result.json).toMatchObject([
        { status: "valid", problems: [] },
        { status: "invalid", problems: [{ code: "count-mismatch" }] },
        { status: "invalid", problems: [{ code: "date-unexpected" }] },
      ]);
    }
    expect([home.list("data"), existsSync(home.path("nowhere"))]).toEqual([["data/locks/scratch-1.lock"], false]);
  });

  it("against the target gives the counts of a load, and its date problems", () => {
    const home = makeHome({
      "spec/c.yaml": CUSTOMER_SPEC,
      "next.txt": stamped("CUSTOMER", "20090702", ["ID|NAME", "1|Ann"]),
      "past.txt": stamped("CUSTOMER", "20090630", ROWS),
    });
    home.drop("a.txt", "CUSTOMER", "20090701", ROWS);
    home.gateway("run");
    expect(home.gateway("check", "next.txt", "past.txt", "--against-target").json).toMatchObject([
      { status: "valid", counts: { updated: 1, deleted: 1 } },
      { status: "invalid", problems: [{ code: "date-passed" }] },
    ]);
    expect(home.query("select count(*) as n from ods.gateway_loads")).toEqual([{ n: 1 }]);
  });
});

it("stamp writes from a file or standard input, and needs no home", () => {
  const home = makeHome({ "spec/c.yaml": CUSTOMER_SPEC, "plain.csv": "ID,NAME\n1,Ada\n" });
  const args = [
    "stamp",
    "-",
    "--entity",
    "sales",
    "--source",
    "del01",
    "--date",
    "2009-07-01..20090703",
    "--hash",
    "sha256",
    "--home",
    "nowhere",
  ];
  expect(home.exec(args, { input: "ID|NAME\n1|Ada\n2|Ben\n" }).stdout).toBe(
    stamped("SALES@DEL01", "20090701..20090703", ROWS),
  );
  expect(
    home.gateway("stamp", "plain.csv", "--entity", "CUSTOMER", "--date", "20090701", "-o", "inbox/a.txt").json,
  ).toMatchObject([{ count: 1 }]);
  expect(statuses(home.gateway("run"))).toEqual({ "a.txt": "loaded" });
});

describe("query", () => {
  it("keeps every digit and every column, and writes nothing", () => {
    const home = makeHome();
    home.drop("a.txt", "CUSTOMER", "20090701", ["ID|NAME", "9007199254740993|007"]);
    home.gateway("run");
    expect(
      home.query("select id, name, 1.50 as n, 100 as n, null as __proto__ from ods.customer").map(Object.entries),
    ).toEqual([
      [
        ["id", "9007199254740993"],
        ["name", "007"],
        ["n", 1.5],
        ["n_2", 100],
        ["__proto__", null],
      ],
    ]);
    const texts = ['a"b', "a\\b", "a\tb\n", "é😀", " ![]~"];
    const values = texts.map((text) => `('${text}')`).join();
    expect(home.query(`select column1 as "a""" from (values ${values})`)).toEqual(
      texts.map((text) => ({ 'a"': text })),
    );
    expect(home.gateway("query", "delete from imp.customer returning id").status).toBe(2);
    expect(home.query("select * from imp.customer")).toHaveLength(1);
  });

  it("stops quietly when its reader leaves", async () => {
    const endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n";
    const { child, done } = makeHome().start(["query", endless]);
    child.stdout!.once("data", () => child.stdout!.destroy());
    expect(await done).toMatchObject({ status: 0, stderr: "" });
  });
});
