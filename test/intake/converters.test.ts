import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { makeHome, until } from "../support/home.js";

const specWith = (manifest = "", entity = "T") => `entity: ${entity}
mode: delta
key: [ID]
calendar: any
convert: pairs
manifest: { name: "t-{date:yyyyMMdd}*"${manifest} }
columns: { ID: integer, NAME: text }
`;

/** Turns `1=Ada` into a row, and notes each run. */
const PAIRS = `const fs = require("fs");
fs.appendFileSync("runs", "x");
process.stdout.write("ID|NAME\\n" + fs.readFileSync(0, "utf8").replaceAll("=", "|"));`;

/** Starts a process that never ends, and notes both ids. */
const STARTS_ANOTHER = `const other = require("child_process").spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { stdio: "ignore" });
other.unref();
require("fs").writeFileSync("pids", process.pid + " " + other.pid);`;

const settingsWith = (more = "", command = [process.execPath, "pairs.cjs"]) =>
  `converters: { pairs: ${JSON.stringify(command)} }\n${more}\n`;

function homeWith(script = PAIRS, files: Record<string, string> = {}) {
  const home = makeHome({ "spec/t.yaml": specWith(), "gateway.yaml": settingsWith(), "pairs.cjs": script, ...files });
  const textOf = (name: string) => (existsSync(home.path(name)) ? readFileSync(home.path(name), "utf8") : "");
  return {
    ...home,
    load: (name: string, text: string) => home.gateway("load", home.write(name, text)),
    names: (table = "t") => home.query(`select name from ods.${table} order by id`).map(({ name }) => name),
    runs: () => textOf("runs").length,
    pids: () => textOf("pids").split(" ").filter(Boolean).map(Number),
  };
}

/** A process that has ended may wait a while to be reaped. */
function isRunning(pid: number): boolean {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

test("both files are archived, and nothing that reads them again runs the program", () => {
  const home = homeWith();
  expect(home.gateway("check", home.write("t-20260302.x", "1=Ada\n")).json).toMatchObject([{ status: "valid" }]);
  expect(home.load("t-20260302.x", "1=Ada\n").json).toMatchObject([{ status: "loaded", date: "2026-03-02" }]);
  expect(home.load("t-20260303.x", "2=Ben\n").json).toMatchObject([{ status: "loaded" }]);
  expect(
    home
      .list("archive")
      .slice(0, 2)
      .map((path) => [path.split(".files/")[1], readFileSync(home.path(path), "utf8")]),
  ).toEqual([
    ["gateway-converted/t-20260302.x", "ID|NAME\n1|Ada\n"],
    ["t-20260302.x", "1=Ada\n"],
  ]);
  const [{ id, status }] = home.load("t-20260302.y", "1=Eve\n").json;
  expect(status).toBe("quarantined");
  expect(home.runs()).toBe(4);

  rmSync(home.path("gateway.yaml"));
  expect(home.gateway("replace", String(id), "--yes", "--reason", "late").status).toBe(0);
  expect(home.gateway("rebuild", "T", "--yes").status).toBe(0);
  expect(home.gateway("reconcile", "T").status).toBe(0);
  expect(home.names()).toEqual(["Eve", "Ben"]);
  expect(home.list("data/held")).toEqual([]);
});

test("an export loads back unconverted, whatever it is called", () => {
  const [home, other] = [homeWith(), homeWith()];
  home.load("t-20260302.x", "1=Ada\n");
  home.gateway("export", "T", "-o", other.path("t-20260302.txt"));
  expect(other.gateway("load", other.path("t-20260302.txt")).json).toMatchObject([{ status: "loaded" }]);
  expect([other.names(), other.runs()]).toEqual([["Ada"], 0]);
});

test("a retry converts again, and a file that only waits does not", () => {
  const home = homeWith(PAIRS.replace('"|"', '";"'), { "spec/t.yaml": specWith().replace("any", "daily") });
  const [{ id, status }] = home.load("t-20260302.x", "1=Ada\n").json;
  expect(status).toBe("quarantined");
  home.write("pairs.cjs", PAIRS);
  expect(home.gateway("retry", String(id)).json).toMatchObject([{ status: "loaded" }]);
  expect(home.load("t-20260304.x", "3=Cy\n").json).toMatchObject([{ status: "held" }]);
  home.gateway("run");
  home.load("t-20260303.x", "2=Ben\n");
  expect([home.names(), home.runs()]).toEqual([["Ada", "Ben", "Cy"], 4]);
});

test("a dropped file waits for its stall, and a checksum is of the file as it came", () => {
  const home = homeWith(PAIRS, { "gateway.yaml": settingsWith("settle: 0s"), "inbox/t-20260302.x": "1=Ada\n" });
  home.gateway("run");
  expect(home.gateway("files").json).toMatchObject([{ status: "arriving", entity: "T", date: "2026-03-02" }]);
  home.write("spec/t.yaml", specWith(', checksum: "{name}.md5"'));
  home.write("inbox/t-20260302.x.md5", createHash("md5").update("1=Ada\n").digest("hex"));
  home.gateway("run");
  expect([home.names(), home.runs()]).toEqual([["Ada"], 1]);
});

test("each part is converted, and a file that two entities share is converted once", () => {
  const parts = homeWith(PAIRS, { "spec/t.yaml": specWith().replace("}*", "}-{part}of{parts}") });
  parts.gateway("load", parts.write("t-20260302-1of2", "1=Ada\n"), parts.write("t-20260302-2of2", "2=Ben\n"));
  expect(parts.names()).toEqual(["Ada", "Ben"]);
  const [{ id }] = parts.load("t-20260302-2of2", "2=Bea\n").json;
  parts.gateway("replace", String(id), "--yes", "--reason", "a corrected part");
  expect(parts.names()).toEqual(["Ada", "Bea"]);

  const share = (entity: string, take: string) => `${specWith("", entity)}records: { take: "${take}" }\n`;
  const shared = homeWith(PAIRS, { "spec/t.yaml": share("T", "1*"), "spec/u.yaml": share("U", "2*") });
  shared.load("t-20260302.x", "1=Ada\n2=Ben\n");
  expect([shared.names(), shared.names("u"), shared.runs()]).toEqual([["Ada"], ["Ben"], 1]);
});

test("the program's manifest line may give the date, and its arguments meet no shell", () => {
  const script = 'console.log("T|20260302|1\\nID|NAME\\n1|" + process.argv[2])';
  const home = homeWith(script, {
    "spec/t.yaml": specWith().replace("t-{date:yyyyMMdd}*", "*.sta"),
    "gateway.yaml": settingsWith("", [process.execPath, "pairs.cjs", "$HOME; *"]),
  });
  expect(home.load("a.sta", "").json).toMatchObject([{ status: "loaded", date: "2026-03-02" }]);
  expect(home.names()).toEqual(["$HOME; *"]);
});

test.each([
  ["is missing", ["no-such-program"], "surroundings", /no-such-program, which is missing/],
  ["has no entry", null, "usage", /no such converter/],
])("where the program %s, the file is held and doctor says why", (_, command, kind, message) => {
  const home = homeWith(PAIRS, { "gateway.yaml": command ? settingsWith("", command) : "" });
  expect(home.load("t-20260302.x", "1=Ada\n").stderr).toMatch(message);
  expect(home.gateway("files").json).toMatchObject([{ status: "held" }]);
  const finding = home.gateway("doctor").json.find(({ check }) => check === "converter pairs");
  expect(finding).toMatchObject({ status: "failed", kind, message: expect.stringMatching(message) });
  home.write("gateway.yaml", settingsWith());
  home.gateway("run");
  expect(home.names()).toEqual(["Ada"]);
});

describe.skipIf(process.platform !== "linux")("no process is left", () => {
  const ROWS = 'require("fs").writeSync(1, "ID|NAME\\n1|Ada\\n");';
  const FLOODS = 'const more = () => process.stdout.write("1|Ada\\n".repeat(9999), more); more();';

  test.each([
    [
      "fails",
      'console.error("no closing balance"); process.exit(3)',
      "convert-failed",
      /status 3: "no closing balance"/,
    ],
    ["hangs", "setInterval(() => {}, 1000)", "limit", /after 4 seconds.*convertTime/],
    ["writes without end", FLOODS, "limit", /after writing 16 MiB.*unpackRatio/],
  ])("by one that %s, and nothing loads", async (kind, ending, code, message) => {
    const limits = kind === "hangs" ? "limits: { convertTime: 4s }" : "";
    const home = homeWith(STARTS_ANOTHER + ROWS + ending, { "gateway.yaml": settingsWith(limits) });
    const [file] = home.load("t-20260302.x", "1=Ada\n").json;
    expect(file).toMatchObject({ status: "quarantined", entity: "T", date: "2026-03-02" });
    expect(file.problems).toMatchObject([{ code, message: expect.stringMatching(message) }]);
    expect(home.pids()).toHaveLength(2);
    await until(() => !home.pids().some(isRunning));
    expect([home.list("data/work"), home.list("archive")]).toEqual([[], []]);

    home.write("pairs.cjs", PAIRS);
    expect(home.gateway("retry", String(file.id)).json).toMatchObject([{ status: "loaded" }]);
  });

  test("by one that works", async () => {
    const home = homeWith(STARTS_ANOTHER + ROWS);
    expect(home.load("t-20260302.x", "").json).toMatchObject([{ status: "loaded" }]);
    await until(() => !home.pids().some(isRunning));
  });

  test("when the gateway is killed, and the next pass converts the file", async () => {
    const home = homeWith(`${STARTS_ANOTHER} setInterval(() => {}, 1000)`);
    const { child, done } = home.start(["load", home.write("t-20260302.x", "1=Ada\n")]);
    await until(() => home.pids().length === 2);
    child.kill("SIGKILL");
    await done;
    await until(() => !home.pids().some(isRunning));
    home.write("pairs.cjs", PAIRS);
    home.gateway("run");
    expect(home.names()).toEqual(["Ada"]);
  });
});
