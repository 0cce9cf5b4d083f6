// Kills the real command before each of its lasting steps. GATEWAY_TEST_EVERY_KILL=1 leaves none out.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { CUSTOMER_SPEC, killing, makeHome, stamped, type TestHome } from "../support/home.js";

const STRIDE = process.env.GATEWAY_TEST_EVERY_KILL ? 1 : 11;
const OTHER_DEVICE = ["/dev/shm", "/var/tmp"].find(
  (path) => existsSync(path) && statSync(path).dev !== statSync(tmpdir()).dev,
);

const [CONTROL, ...BODY] = stamped("CUSTOMER", "20090702", ["ID|NAME", "1|Ann", "3|Cy"]).split(/(?<=\n)/);
const FILES = {
  "1.txt": stamped("CUSTOMER", "20090701", ["ID|NAME", "1|Ada", "2|Ben"]),
  "2.dat": BODY.join(""),
  "2.dat.ctl": CONTROL!,
  "3.txt": stamped("CUSTOMER", "20090703", ["ID|NAME", "x|Bad"]),
  "4.txt": stamped("CUSTOMER", "20090704", ["ID|NAME", "1|Held"]),
};

function setUp(parent: string): { home: TestHome; share: string } {
  const share = mkdtempSync(join(parent, "gateway-share-"));
  onTestFinished(() => rmSync(share, { recursive: true }));
  for (const [name, content] of Object.entries(FILES)) writeFileSync(join(share, name), content);
  const spec = `${CUSTOMER_SPEC}manifest: { name: "*.dat", sidecar: "{name}.ctl" }\n`;
  return { home: makeHome({ "spec/c.yaml": spec, "gateway.yaml": `inboxes: [${JSON.stringify(share)}]` }), share };
}

function stateOf({ home, share }: ReturnType<typeof setUp>) {
  const contents = (folder: string) =>
    home
      .list(folder)
      .map((path) => (path.endsWith(".report.txt") ? "report" : readFileSync(home.path(path), "utf8")))
      .sort();
  return {
    files: home
      .gateway("files")
      .json.map(({ file, status, counts }) => JSON.stringify([file, status, counts]))
      .sort(),
    rows: home.query(`select id, name, _valid_from, _valid_to from ods.customer_history
      union all select id, name, 'import', null from imp.customer order by 1, 3`),
    folders: [readdirSync(share), ...["archive", "quarantine", "data/held", "data/work"].map(contents)],
  };
}

describe("after a kill, the next run ends as an undisturbed one does", () => {
  it.for([
    { name: "from a local inbox", parent: tmpdir(), first: 1 },
    { name: "from an inbox on another device", parent: OTHER_DEVICE, first: 4 },
  ])("$name", { timeout: 600_000 }, ({ parent, first }, { skip }) => {
    if (!parent) return skip("there is no second device here");
    const undisturbed = setUp(parent);
    const list = undisturbed.home.path("steps.txt");
    undisturbed.home.exec(["run"], { env: killing({ LIST_STEPS: list }) });
    const expected = stateOf(undisturbed);
    expect(expected.folders.map((folder) => folder.length)).toEqual([0, 3, 2, 1, 0]);
    const steps = readFileSync(list, "utf8").trimEnd().split("\n");
    expect(steps.length).toBeGreaterThan(30);

    // The last steps depend on timing, so a run may end without having reached one.
    for (let step = Math.min(first, STRIDE); step <= steps.length; step += STRIDE) {
      const disturbed = setUp(parent);
      const killed = disturbed.home.exec(["run"], { env: killing({ KILL_AT: String(step) }) });
      if (step < steps.length - 8) expect(killed.status).toBeNull();
      expect(disturbed.home.gateway("run").stderr).toBe("");
      expect(stateOf(disturbed), `killed before step ${step}: ${steps[step - 1]}`).toEqual(expected);
    }
  });
});

it("a new drop of a name is another file, even while the first is half taken", () => {
  const home = makeHome();
  home.drop("cust.txt", "CUSTOMER", "20090701", ["ID|NAME", "1|Ada"]);
  expect(home.exec(["run"], { env: killing({ KILL_AT: "copyFile" }) }).status).toBeNull();
  home.drop("cust.txt", "CUSTOMER", "20090702", ["ID|NAME", "1|Ben"]);
  expect(home.gateway("run").json.map(({ date, status }) => `${date} ${status}`)).toEqual([
    "2009-07-01 loaded",
    "2009-07-02 loaded",
  ]);
});

it("a file in hand at three crashes in a row is set aside, and its resend replaces it", () => {
  const home = makeHome();
  const drop = (name: string, date: string) => home.drop(name, "CUSTOMER", date, ["ID|NAME", `1|${name}`]);
  drop("first", "20090701");
  home.gateway("run");
  drop("poison", "20090702");
  for (let crash = 0; crash < 3; crash++)
    expect(home.exec(["run"], { env: killing({ KILL_AT: "ods.db" }) }).status).toBeNull();
  expect(home.gateway("run")).toMatchObject({
    status: 3,
    json: [{ status: "held", reason: expect.stringContaining("gateway retry 2") }],
  });
  drop("resend", "20090702");
  home.gateway("run");
  expect(home.gateway("files").json.map(({ status }) => status)).toEqual(["loaded", "replaced", "loaded"]);
});
