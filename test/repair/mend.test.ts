// Correcting a file that its sender got wrong, through the built command.
import { createHash } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { homeOn } from "../conformance/support.js";
import { killing, makeHome, stamped, type TestHome } from "../support/home.js";
import { describeTargets } from "../support/targets.js";

const spec = (more = "", mode = "snapshot") => ({
  "spec/person.yaml": `entity: PERSON\nmode: ${mode}\ndue: never\ncolumns: { ID: integer, NAME: text, DOB: date }\n${more}\n`,
});
const KEYED = "key: [ID]";
const TOLERANT = `${KEYED}\nmaxRejects: 5`;
const NAMES = "ID|NAME|DOB";
const BAD = [NAMES, "1|Ann|1980-01-01", "2|Bo|PUBLIC", "3|Cy|1982-03-03"];
const GOOD = BAD.map((line) => line.replace("PUBLIC", "1981-02-02"));
const WHY = ["--reason", "the sender confirmed it"];

const text = (lines: string[]) => `${lines.join("\n")}\n`;
const load = (home: TestHome, day: number, lines: string[]) =>
  home.gateway("load", home.write(`sent/day${day}.txt`, stamped("PERSON", `2026-03-0${day}`, lines)));
const people = (home: TestHome) =>
  home.query("select id, name, dob from ods.person order by id, name").map((row) => Object.values(row).join("|"));
const states = (home: TestHome) => home.gateway("files").json.map(({ id, status }) => `${id} ${status}`);

function expectToSurviveReplays(home: TestHome): void {
  const before = people(home);
  expect(home.gateway("reconcile")).toMatchObject({ status: 0, json: [{ status: "agrees" }] });
  expect(home.gateway("rebuild", "PERSON", "--yes").status).toBe(0);
  expect(people(home)).toEqual(before);
  expect(home.gateway("reconcile").status).toBe(0);
}

describeTargets("mend", (target) => {
  it("types over a cell of a quarantined file, which then loads with those behind it", async () => {
    const home = await homeOn(target, spec(KEYED));
    load(home, 1, BAD);
    load(home, 2, GOOD);
    const original = readFileSync(home.path("sent/day1.txt"), "utf8");

    const mended = home.gateway("mend", "1", "--set", "4:dob=1981-02-02", ...WHY);
    expect(mended).toMatchObject({ status: 0, json: [{ id: 1, status: "loaded" }, { counts: { unchanged: 3 } }] });
    expect(people(home)).toEqual(GOOD.slice(1));
    expect(home.list("quarantine")).toEqual([]);
    expect(home.list("archive").map((path) => readFileSync(home.path(path), "utf8"))).toContain(original);
    expect(home.exec(["show", "1"]).stdout).toMatch(
      /by \S+: the sender confirmed it\n +line 4, DOB: "PUBLIC" became "1981-02-02"/,
    );
    expect(home.gateway("history", "PERSON", "2").json).toMatchObject([{ file: "day1.txt", line: 4 }]);
    expectToSurviveReplays(home);
  });

  it("joins mended rejected rows to the rows that loaded, and loads later files again", async () => {
    const home = await homeOn(target, spec(TOLERANT, "delta"));
    load(home, 1, BAD);
    load(home, 2, [NAMES, "3|Cyd|1982-03-03"]);
    home.gateway("rejects", "1", "-o", home.path("rows.txt"));
    const rows = home.write("rows.txt", readFileSync(home.path("rows.txt"), "utf8").replace("PUBLIC", "1981-02-02"));

    const asked = home.exec(["mend", "1", rows, ...WHY]);
    expect(asked.status).toBe(2);
    expect(asked.stdout).toContain(
      "day1.txt would insert 1 row of PERSON, compared with the earlier file of that name (2026-03-01).",
    );
    expect(states(home)).toEqual(["1 loaded", "2 loaded"]);

    expect(home.gateway("mend", "1", rows, "--yes", ...WHY).status).toBe(0);
    expect(people(home)).toEqual(["1|Ann|1980-01-01", "2|Bo|1981-02-02", "3|Cyd|1982-03-03"]);
    expect(home.gateway("files").json).toMatchObject([
      { status: "replaced" },
      { status: "loaded" },
      { file: "day1.txt", status: "loaded", counts: { received: 3, inserted: 3, rejected: 0 } },
    ]);
    expect(home.gateway("history", "PERSON", "2").json).toMatchObject([
      { validFrom: "2026-03-01", file: "gateway-mended/1-rows.txt", line: 2 },
    ]);
    expectToSurviveReplays(home);

    expect(home.gateway("replace", "1", "--yes").status).toBe(0);
    expect(people(home)).toHaveLength(2);
  });
});

describe("a corrected copy", () => {
  const stale = stamped("PERSON", "2026-03-01", BAD).replace("PUBLIC", "1981-02-02");
  it.each([
    ["with its stale hash", "day1.txt", stale],
    ["under another name", "day1 (1).csv", stale],
    ["without a manifest", "x.csv", text(GOOD)],
    [
      "as a spreadsheet saves it",
      "x.csv",
      `\ufeff${stale.replace("\n", ",,\n").replace(/\n.*/s, (body) => body.replaceAll("|", ","))}`.replaceAll(
        "\n",
        "\r\n",
      ),
    ],
    ["with no final line break", "x.csv", text(GOOD).trimEnd()],
  ])("loads %s", (_, name, content) => {
    const home = makeHome(spec(`${KEYED}\nhash: required`));
    load(home, 1, BAD);
    expect(home.gateway("mend", "1", home.write(name, content), ...WHY).json).toMatchObject([
      { id: 1, file: "day1.txt", date: "2026-03-01", status: "loaded" },
    ]);
    expect(people(home)).toEqual(GOOD.slice(1));
    expectToSurviveReplays(home);
  });

  it.each([
    ["came with it", true],
    ["never came", false],
  ])("needs no control file, where that %s", (_, came) => {
    const home = makeHome(spec(`${KEYED}\nmanifest: { name: "p-{date}.csv", sidecar: "{name}.ctl" }`));
    if (came)
      home.write("p-20260301.csv.ctl", `PERSON|20260301|3|${createHash("sha256").update(text(BAD)).digest("hex")}\n`);
    expect(home.gateway("load", home.write("p-20260301.csv", text(BAD))).json[0].status).toBe("quarantined");
    if (came)
      expect(home.gateway("mend", "1", "--set", "3:DOB=still bad", ...WHY).json[0].problems).toMatchObject([
        { value: "still bad" },
      ]);
    expect(home.gateway("mend", "1", home.write("copy.csv", text(GOOD)), ...WHY).json[0].status).toBe("loaded");
    expectToSurviveReplays(home);
  });

  it("leaves one file in quarantine while it is still bad, and corrections add up", () => {
    const home = makeHome(spec(KEYED));
    load(home, 1, BAD);
    const copy = home.write("copy.csv", text([NAMES, "1|Ann|soon", "2|Bo|later", "3|Cy|1982-03-03"]));
    expect(home.gateway("mend", "1", copy, ...WHY)).toMatchObject({
      status: 1,
      json: [{ problems: [{ line: 2 }, { line: 3 }] }],
    });
    expect(home.gateway("mend", "1", "--set", "2:DOB=1980-01-01", ...WHY).json[0].problems).toMatchObject([
      { line: 3 },
    ]);
    expect(states(home)).toEqual(["1 quarantined"]);
    expect(home.gateway("mend", "1", "--set", "3:DOB=", '3:NAME="Bo" | a=b:c', ...WHY).status).toBe(0);
    expect(people(home)).toEqual(["1|Ann|1980-01-01", '2|"Bo" | a=b:c|', "3|Cy|1982-03-03"]);
    expectToSurviveReplays(home);
  });

  it("may lack the bad rows, and asks if it lacks more", () => {
    const home = makeHome(spec(KEYED));
    load(home, 1, BAD);
    const asked = home.exec(["mend", "1", home.write("cut.csv", text(BAD.slice(0, 2))), ...WHY]);
    expect(asked).toMatchObject({
      status: 2,
      stdout: expect.stringContaining("has 1 record, and day1.txt should have 3"),
    });
    const without = text(BAD.filter((line) => !line.includes("PUBLIC")));
    expect(home.gateway("mend", "1", home.write("copy.csv", without), ...WHY).json[0].counts.inserted).toBe(2);
  });

  it.each([
    ["every row is bad", "", 40, "PUBLIC"],
    ["its other rows only warn", "checks: { old: { assert: ID < 0, level: warn } }", 5, "1980-01-01"],
  ])("that is cut short is asked about although %s", (_, rules, count, dob) => {
    const home = makeHome(spec(rules, "append"));
    load(home, 1, [...BAD, ...Array.from({ length: count }, (_, at) => `${at + 4}|Di|${dob}`)]);
    expect(home.exec(["mend", "1", home.write("cut.csv", text(GOOD)), ...WHY])).toMatchObject({
      status: 2,
      stdout: expect.stringContaining(`has 3 records, and day1.txt should have ${count + 3}`),
    });
  });

  it("must state the feed and date of a file that did not", () => {
    const home = makeHome(spec(KEYED));
    home.gateway("load", home.write("plain.csv", text(GOOD)));
    expect(home.gateway("mend", "1", home.path("plain.csv"), ...WHY).stderr).toContain("gateway stamp");
    const copy = home.write("copy.txt", stamped("PERSON", "2026-03-01", GOOD));
    expect(home.gateway("mend", "1", copy, ...WHY).json).toMatchObject([{ id: 1, entity: "PERSON", status: "loaded" }]);
  });

  it("of a loaded file is given with --whole", () => {
    const home = makeHome(spec("maxRejects: 5", "append"));
    load(home, 1, BAD);
    const copy = home.write("copy.csv", text(GOOD));
    expect(home.gateway("mend", "1", copy, "--yes", ...WHY).stderr).toContain("--whole");
    expect(home.gateway("mend", "1", copy, "--whole", "--yes", ...WHY).status).toBe(0);
    expect(people(home)).toEqual(GOOD.slice(1));
  });
});

describe("rejected rows", () => {
  const TWO_BAD = [...BAD, "4|Di|SECRET"];

  it("that are not mended stay rejected, so that a snapshot deletes no key", () => {
    const home = makeHome(spec(TOLERANT));
    load(home, 1, [...GOOD, "4|Di|1983-04-04"]);
    load(home, 2, TWO_BAD);
    const mend = (id: string, row: string) =>
      home.gateway("mend", id, home.write("rows.csv", text([NAMES, row])), "--yes", ...WHY);
    expect(mend("2", "2|Bob|1981-02-02").json.at(-1).counts).toMatchObject({ updated: 1, rejected: 1, deleted: 0 });
    expect(home.exec(["rejects", "3"]).stdout).toBe(text([NAMES, "4|Di|SECRET"]));
    expect(mend("3", "4|Dina|1983-04-04").json.at(-1).counts).toMatchObject({ received: 4, updated: 2, rejected: 0 });
    expectToSurviveReplays(home);
  });

  it("are found by their keys' values, however those are spelt", () => {
    const home = makeHome(spec(TOLERANT));
    load(home, 1, [NAMES, "002|Bo|PUBLIC", "004|Di|SECRET"]);
    const { json } = home.gateway("mend", "1", home.write("rows.csv", text([NAMES, GOOD[2]!])), "--yes", ...WHY);
    expect(json.at(-1).counts).toMatchObject({ received: 2, inserted: 1, rejected: 1 });
  });

  it("do not win over a later row of their key, under duplicates: last", () => {
    const home = makeHome(spec(`${TOLERANT}\nduplicates: last`, "delta"));
    load(home, 1, [NAMES, "1|Old|PUBLIC", "2|Old|1981-02-02", "1|New|1980-01-01", "2|New|PUBLIC"]);
    const mend = (...rows: string[]) =>
      home.gateway("mend", "1", home.write("rows.csv", text([NAMES, ...rows])), "--yes", ...WHY);
    expect(mend("1|Old|1980-01-01", "2|New|1981-02-02").status).toBe(0);
    expect(people(home)).toEqual(["1|New|1980-01-01", "2|New|1981-02-02"]);
    expectToSurviveReplays(home);
  });

  it("are refused where a corrected key leaves it open which row is the last", () => {
    const home = makeHome(spec(`${TOLERANT}\nduplicates: last`, "delta"));
    load(home, 1, [NAMES, "one|Old|1980-01-01", "1|New|1980-01-01"]);
    const rows = home.write("rows.csv", text([NAMES, "1|Old|1980-01-01"]));
    expect(home.gateway("mend", "1", rows, "--yes", ...WHY).stderr).toContain("gateway mend 1 --set");
    expect(home.gateway("mend", "1", "--set", "3:ID=1", "--yes", ...WHY).status).toBe(0);
    expect(people(home)).toEqual(["1|New|1980-01-01"]);
  });

  it("once mended, do not let their file load again under the next date", () => {
    const home = makeHome(spec("maxRejects: 5", "append"));
    load(home, 1, BAD);
    home.gateway("mend", "1", "--set", "4:DOB=1981-02-02", "--yes", ...WHY);
    expect(load(home, 2, BAD).json).toMatchObject([{ status: "quarantined", problems: [{ code: "repeat-body" }] }]);
    expect(home.gateway("check", "--against-target", home.path("sent/day2.txt")).json[0].would).toBe("quarantined");
    expect(people(home)).toEqual(GOOD.slice(1));
  });

  it("can be typed over where they are", () => {
    const home = makeHome(spec("maxRejects: 5", "append"));
    load(home, 1, TWO_BAD);
    const { json } = home.gateway("mend", "1", "--set", "4:DOB=1981-02-02", "--yes", ...WHY);
    expect(json.at(-1)).toMatchObject({ id: 2, counts: { inserted: 3, rejected: 1 }, problems: [{ line: 6 }] });
    expectToSurviveReplays(home);
  });

  it("that are sent under their own date are advised to join, and not to replace", () => {
    const home = makeHome(spec(TOLERANT, "delta"));
    load(home, 1, BAD);
    home.gateway("load", home.write("again.txt", stamped("PERSON", "2026-03-01", [NAMES, GOOD[2]!])));
    const [, id, path] = /gateway mend (\d+) (\S+) --reason/.exec(home.exec(["show", "2"]).stdout)!;
    expect(home.exec(["replace", "2"]).stdout).toContain("would insert 1 and delete 2 rows");
    expect(home.gateway("mend", id!, home.path(path!), "--yes", ...WHY).status).toBe(0);
    expect(people(home)).toEqual(GOOD.slice(1));
    expect(states(home)).toEqual(["1 replaced", "2 replaced", "3 loaded"]);
  });

  it("wait in quarantine, mended, if a later file would then not load", () => {
    const home = makeHome(spec(TOLERANT, "append"));
    load(home, 1, BAD);
    load(home, 2, [NAMES, "2|Other|1999-01-01", "9|Zed|1999-01-01"]);
    home.write("spec/person.yaml", spec(KEYED, "append")["spec/person.yaml"]);
    const stopped = home.gateway("mend", "1", "--set", "4:DOB=1981-02-02", "--yes", ...WHY);
    expect(stopped).toMatchObject({ status: 2, stderr: expect.stringContaining("would not load again") });
    expect(states(home)).toEqual(["1 loaded", "2 loaded", "3 quarantined"]);
    home.gateway("replace", "3", "--force", "--yes");
    expect(states(home)).toEqual(["1 replaced", "2 quarantined", "3 loaded"]);
  });
});

describe("a mend that cannot be right changes nothing", () => {
  it.each([
    ["no record of", ["--set", "9:DOB=1981-02-02"]],
    ["no record of", ["--set", "2:DOB=1981-02-02"]],
    ["did you mean dob?", ["--set", "4:DOBB=1981-02-02"]],
    ["does not name a cell", ["--set", "DOB=1981-02-02"]],
    ["given twice", ["--set", "4:DOB=1981-02-02", "4:dob=1981-02-03"]],
    ["has those values already", ["--set", "4:DOB=PUBLIC"]],
    ["cannot be split into its cells", ["--set", "6:DOB=1981-02-02"]],
    ["is for person on 2026-03-02", ["other-day.txt"]],
    ["cannot be read", ["other-columns.txt"]],
    ["give either", []],
  ])("%s", (message, words) => {
    const home = makeHome(spec(KEYED));
    load(home, 1, [...BAD, "4|short"]);
    home.write("other-day.txt", stamped("PERSON", "2026-03-02", GOOD));
    home.write("other-columns.txt", text(["A|B", "1|2"]));
    const before = home.list("quarantine");
    const { status, stderr } = home.exec(["mend", "1", ...words, ...WHY]);
    expect([status, stderr.toLowerCase()]).toEqual([2, expect.stringContaining(message)]);
    expect([home.list("quarantine"), home.list("data/work")]).toEqual([before, []]);
  });

  it("a cell of a file that was cut short", () => {
    const home = makeHome(spec(KEYED));
    home.gateway("load", home.write("cut.txt", stamped("PERSON", "2026-03-01", BAD).replace(/3\|Cy.*\n/, "")));
    expect(home.gateway("mend", "1", "--set", "4:DOB=1981-02-02", ...WHY).stderr).toContain("cannot mend this");
  });

  it("a signed feed", () => {
    const home = makeHome(spec(`${KEYED}\nsignedBy: sender`));
    home.exec(["creds", "set", "sender"], { input: "secret\n" });
    home.gateway(
      "stamp",
      home.write("p.txt", text(BAD)),
      "--entity",
      "PERSON",
      "--date",
      "2026-03-01",
      "-o",
      home.path("s.txt"),
    );
    expect(home.gateway("load", home.path("s.txt")).json[0].problems).toMatchObject([{ code: "bad-value" }]);
    expect(home.exec(["show", "1"]).stdout).not.toContain("gateway mend");
    for (const words of [["--set", "4:DOB=1981-02-02"], [home.write("copy.txt", text(GOOD))]])
      expect(home.gateway("mend", "1", ...words, ...WHY)).toMatchObject({
        status: 2,
        stderr: expect.stringContaining("signed feed"),
      });
  });
});

it("retry --all loads a rewound file's mended version, which waits, and not the original", () => {
  const home = makeHome(spec(TOLERANT));
  for (const day of [1, 2, 3]) load(home, day, BAD);
  home.gateway("rewind", "PERSON", "2026-03-01", "--yes");
  expect(home.gateway("mend", "3", "--set", "4:DOB=1981-02-02", ...WHY).json).toMatchObject([{ status: "held" }]);
  expect(home.gateway("retry", "--all").status).toBe(0);
  expect(people(home)).toEqual(GOOD.slice(1));
});

it("a mended file is found again after control.db is lost", () => {
  const home = makeHome(spec(KEYED));
  load(home, 1, BAD);
  home.gateway("mend", "1", "--set", "4:DOB=1981-02-02", ...WHY);
  for (const path of home.list("data").filter((each) => each.includes("control.db"))) rmSync(home.path(path));
  expect(home.exec(["rebuild", "PERSON", "--yes"]).status).toBe(0);
  expect(people(home)).toEqual(GOOD.slice(1));
});

it.each([
  ["quarantined", KEYED],
  ["loaded", TOLERANT],
])("a kill at any step of mending a %s file loses nothing", (_, rules) => {
  const words = ["mend", "1", "--set", "4:DOB=1981-02-02", "--yes", ...WHY];
  function prepared() {
    const home = makeHome(spec(rules));
    load(home, 1, BAD);
    return home;
  }
  const listing = prepared();
  listing.exec(words, { env: killing({ LIST_STEPS: listing.path("steps") }) });
  const steps = readFileSync(listing.path("steps"), "utf8").trim().split("\n");
  const stride = process.env.GATEWAY_TEST_KILL_ROUNDS ? 1 : Math.ceil(steps.length / 6);
  for (let step = 1; step <= steps.length; step += stride) {
    const home = prepared();
    expect(home.exec(words, { env: killing({ KILL_AT: String(step) }) }).status).toBe(null);
    home.gateway("run");
    const [, second] = home.gateway("files").json;
    if (second?.status === "quarantined") home.gateway("replace", "2", "--yes");
    else if (people(home).length < 3) home.gateway(...words);
    expect(people(home), steps[step - 1]).toEqual(GOOD.slice(1));
    expect(home.gateway("reconcile").status).toBe(0);
    expect(home.list("quarantine")).toEqual([]);
  }
});

it("refuses a reason of only spaces", () => {
  const home = makeHome(spec(KEYED));
  load(home, 1, BAD);
  const refused = home.gateway("mend", "1", "--set", "4:dob=1981-02-02", "--reason", " ");
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("Say why") });
  expect(states(home)).toEqual(["1 quarantined"]);
});
