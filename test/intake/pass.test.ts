import { cpSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { freePort } from "../support/free-port.js";
import { CUSTOMER_SPEC, makeHome, stamped, statuses, type TestHome } from "../support/home.js";

const rows = (name: string) => ["ID|NAME", `1|${name}`];
const BAD_ROWS = ["ID|NAME", "x|Ada"];
const day = (number: number) => `200907${String(number).padStart(2, "0")}`;
const ORDER_SPEC =
  "entity: AN_ORDER\nmode: delta\nkey: [NO]\ndue: never\ncolumns:\n  NO: integer\n  ID: { type: integer, references: CUSTOMER }\n";

describe("order", () => {
  it("files found together load by date, parents first, whatever their names", () => {
    const home = makeHome({ "spec/a.yaml": ORDER_SPEC, "spec/c.yaml": CUSTOMER_SPEC });
    home.drop("1", "AN_ORDER", day(2), ["NO|ID", "2|1"]);
    home.drop("2", "AN_ORDER", day(1), ["NO|ID", "1|1"]);
    home.drop("3", "CUSTOMER", day(2), rows("Ben"));
    home.drop("4", "CUSTOMER", day(1), rows("Ada"));
    expect(home.gateway("run").json.map(({ file, status }) => `${file} ${status}`)).toEqual([
      "4 loaded",
      "2 loaded",
      "3 loaded",
      "1 loaded",
    ]);
  });

  it("held files load in the pass that frees them, children too", () => {
    const home = makeHome({ "spec/a.yaml": ORDER_SPEC, "spec/c.yaml": `${CUSTOMER_SPEC}start: 2009-07-01\n` });
    home.drop("c4", "CUSTOMER", day(4), rows("Dee"));
    home.drop("o1", "AN_ORDER", day(1), ["NO|ID", "1|1"]);
    home.drop("o2", "AN_ORDER", day(2), ["NO|ID", "2|1"]);
    for (const { status, json } of [home.gateway("run"), home.gateway("run")]) {
      expect([status, ...new Set(json.map((file) => file.status))]).toEqual([0, "held"]);
      expect(json.map(({ problems }) => problems[0].code)).toEqual(["date-gap", "parent-behind", "date-gap"]);
    }
    const first = home.write("c1", stamped("CUSTOMER", day(1), rows("Ada")));
    const range = home.write("range.txt", stamped("CUSTOMER", `${day(2)}..${day(3)}`, rows("Ada")));
    expect(statuses(home.gateway("load", range, first))).toEqual({
      c1: "loaded",
      "range.txt": "loaded",
      c4: "loaded",
      o1: "loaded",
      o2: "loaded",
    });
  });

  it("of two files for one date, the first to arrive loads", async () => {
    const home = makeHome();
    home.drop("z.txt", "CUSTOMER", day(1), rows("First"));
    await sleep(20);
    home.drop("a.txt", "CUSTOMER", day(1), rows("Second"));
    expect(home.gateway("run")).toMatchObject({
      status: 1,
      json: [
        { file: "z.txt", status: "loaded" },
        { file: "a.txt", problems: [{ code: "date-passed" }] },
      ],
    });
  });

  it("a first file waits for an earlier one that is arriving or quarantined, which its correction replaces", () => {
    const home = makeHome();
    home.write("inbox/1.txt", stamped("CUSTOMER", day(1), BAD_ROWS).slice(0, -3));
    home.drop("2.txt", "CUSTOMER", day(2), rows("Ben"));
    expect(statuses(home.gateway("run"))).toEqual({ "1.txt": "arriving", "2.txt": "held" });
    home.drop("1.txt", "CUSTOMER", day(1), BAD_ROWS);
    expect(statuses(home.gateway("run"))).toEqual({ "1.txt": "quarantined", "2.txt": "held" });
    expect(home.gateway("status")).toMatchObject({ status: 1, json: [{ held: 1, quarantined: 1, lastDate: null }] });

    home.drop("mended.txt", "CUSTOMER", day(1), rows("Ada"));
    expect(home.gateway("run").status).toBe(0);
    expect(statuses(home.gateway("files"))).toEqual({ "1.txt": "replaced", "2.txt": "loaded", "mended.txt": "loaded" });
    expect([home.list("quarantine").length, home.list("archive").length, home.gateway("status").status]).toEqual([
      0, 3, 0,
    ]);
  });

  it("a bad file behind a gap is quarantined at once", () => {
    const home = makeHome({ "spec/c.yaml": `${CUSTOMER_SPEC}start: 2009-07-01\n` });
    home.drop("2", "CUSTOMER", day(2), rows("Ben"));
    home.drop("3", "CUSTOMER", day(3), ["ID|SURNAME", "1|Ada"]);
    expect(statuses(home.gateway("run"))).toEqual({ 2: "held", 3: "quarantined" });
  });

  it("commands that run at once load each file once", async () => {
    const home = makeHome();
    for (let number = 1; number <= 20; number++)
      home.drop(`${number}.txt`, "CUSTOMER", day(number), rows(`N${number}`));
    const results = await Promise.all([1, 2, 3, 4].map(() => home.start(["run", "--json"]).done));
    expect(results.map(({ status, stderr }) => [status, stderr])).toEqual(Array(4).fill([0, ""]));
    expect(results.flatMap(({ json }) => json.map(({ status }) => status))).toEqual(Array(20).fill("loaded"));
    expect(home.query("select count(*) as n from ods.customer_history")).toEqual([{ n: 20 }]);
  });
});

describe("trouble that is not a file's own", () => {
  const targetFiles = (home: TestHome) =>
    readdirSync(home.path("data")).filter((name) => /^(ods|import)\.db/.test(name));

  it("a broken spec holds its files and unknown ones, while other feeds go on", () => {
    const home = makeHome({
      "spec/c.yaml": CUSTOMER_SPEC,
      "spec/a.yaml": `${ORDER_SPEC}colour: red\n`,
      "gateway.yaml": "settle: 0s",
    });
    home.drop("c", "CUSTOMER", day(1), rows("Ada"));
    home.drop("o", "AN_ORDER", day(1), ["NO|ID", "1|1"]);
    home.drop("u", "UNKNOWN", day(1), rows("Ada"));
    const result = home.gateway("run");
    expect([result.status, statuses(result)]).toEqual([2, { c: "loaded", o: "held", u: "held" }]);
    expect(result.stderr).toMatch(/a\.yaml.*8.*colour/);
    home.write("spec/a.yaml", ORDER_SPEC);
    expect(statuses(home.gateway("run"))).toEqual({ o: "loaded", u: "quarantined" });
  });

  it("files leave the inbox while the target is down, and load when it is back", () => {
    const home = makeHome();
    mkdirSync(home.path("data/ods.db"), { recursive: true });
    for (const number of [1, 2]) {
      home.drop("cust.txt", "CUSTOMER", day(number), rows(`N${number}`));
      const { status, json } = home.gateway("run");
      expect([status, json.map((file) => file.status), home.list("inbox")]).toEqual([
        3,
        Array(number).fill("held"),
        [],
      ]);
    }
    expect(home.gateway("status")).toMatchObject({ status: 3, json: [{ feed: "CUSTOMER", held: 2 }] });
    rmSync(home.path("data/ods.db"), { recursive: true });
    expect(home.gateway("run")).toMatchObject({ status: 0, json: [{ status: "loaded" }, { status: "loaded" }] });
  });

  it("a deleted target is not silently filled from the middle", () => {
    const home = makeHome();
    home.drop("1", "CUSTOMER", day(1), rows("Ada"));
    home.gateway("run");
    for (const name of targetFiles(home)) rmSync(home.path("data", name));
    expect(home.gateway("status").stderr).toContain("gateway rebuild");
    home.drop("2", "CUSTOMER", day(2), rows("Ben"));
    expect(home.gateway("run")).toMatchObject({
      status: 2,
      json: [{ status: "held", reason: expect.stringContaining("gateway rebuild") }],
    });
  });

  it("nor is one that was restored from a backup", () => {
    const home = makeHome({ "spec/c.yaml": `${CUSTOMER_SPEC}calendar: any\n` });
    home.drop("1", "CUSTOMER", day(1), rows("Ada"));
    home.gateway("run");
    for (const name of targetFiles(home)) cpSync(home.path("data", name), home.path("backup", name));
    home.drop("2", "CUSTOMER", day(2), rows("Ben"));
    home.gateway("run");
    for (const name of targetFiles(home)) rmSync(home.path("data", name));
    cpSync(home.path("backup"), home.path("data"), { recursive: true });

    home.drop("3", "CUSTOMER", day(3), rows("Cy"));
    for (const { status, stderr } of [home.gateway("status"), home.gateway("run")]) {
      expect([status, stderr]).toEqual([2, expect.stringContaining("gateway rebuild CUSTOMER")]);
    }
    expect(home.query("select name from ods.customer")).toEqual([{ name: "Ada" }]);
  });

  it("a file that cannot be archived stays loaded, and is moved later", () => {
    const home = makeHome();
    home.write("archive/CUSTOMER", "in the way");
    home.drop("1", "CUSTOMER", day(1), rows("Ada"));
    expect(home.gateway("run")).toMatchObject({ status: 3, json: [{ status: "loaded" }] });
    rmSync(home.path("archive/CUSTOMER"));
    expect([home.gateway("run").status, home.list("archive").length, home.list("data/held")]).toEqual([0, 1, []]);
  });

  it("nothing in the archive is overwritten after the home's records are lost", () => {
    const home = makeHome();
    for (const name of ["Ada", "Ben"]) {
      rmSync(home.path("data"), { recursive: true, force: true });
      home.drop("a.txt", "CUSTOMER", day(1), rows(name));
      expect(home.gateway("run").json).toMatchObject([{ id: 1, status: "loaded" }]);
    }
    expect(home.list("archive")).toHaveLength(2);
  });
});

it("a home that has loaded into SQLite refuses a server without asking it", async () => {
  const home = makeHome();
  home.drop("1.txt", "CUSTOMER", "20090701", ["ID|NAME", "1|Ada"]);
  home.gateway("run");
  home.write("gateway.yaml", `target: { url: "postgres://127.0.0.1:${await freePort()}/ods" }`);
  expect(home.gateway("run")).toMatchObject({ status: 2, stderr: expect.stringContaining("refuses another") });
});
