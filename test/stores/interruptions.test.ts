// A kill or a cut connection, at step after step of a fetch, a move and an upload. GATEWAY_TEST_EVERY_KILL=1 leaves none out.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CUSTOMER_SPEC, killing, makeHome, stamped, type TestHome } from "../support/home.js";
import { startLine } from "../support/line.js";
import { connect, onEachStore, useServers, type Far } from "../support/stores.js";

const TRIES = process.env.GATEWAY_TEST_EVERY_KILL ? Infinity : 5;
const LONG = { timeout: 3_600_000 };

const many = Array.from({ length: 12_000 }, (_, at) => `${at}|Name number ${at}`);
const [CONTROL, ...BODY] = stamped("CUSTOMER", "20090702", ["ID|NAME", ...many, "12000|Cy"]).split(/(?<=\n)/);
const FILES = {
  "1.txt": stamped("CUSTOMER", "20090701", ["ID|NAME", ...many]),
  "2.dat": BODY.join(""),
  "2.dat.ctl": CONTROL!,
};
const SPEC = `${CUSTOMER_SPEC}manifest: { name: "*.dat", sidecar: "{name}.ctl" }\n`;
const INBOX = { then: { move: "done" }, receipts: "receipts" };

/** Some of the numbers from 1 to `last`, spread evenly. */
function spread(last: number): number[] {
  const count = Math.min(last, TRIES);
  return Array.from({ length: count }, (_, at) => Math.ceil(((at + 0.5) * last) / count));
}

async function setUp(far: Far, port?: number) {
  const home = makeHome({ "spec/c.yaml": SPEC });
  connect(home, far.connection(port), INBOX);
  for (const [name, content] of Object.entries(FILES)) await far.write(`out/${name}`, content);
  far.giveLogin(home);
  return home;
}

/** Whatever has left the inbox there must be whole here, and whatever has appeared there must be whole too. */
async function expectNothingLost(home: TestHome, far: Far, when: string): Promise<void> {
  const here = ["archive", "data/held"].flatMap(home.list).map((path) => readFileSync(home.path(path), "utf8"));
  const paths = await far.paths();
  for (const [name, content] of Object.entries(FILES))
    expect(paths.includes(`out/${name}`) || here.includes(content), `${name}, ${when}`).toBe(true);
  for (const path of paths.filter((each) => each.endsWith(".json")))
    expect(JSON.parse(String(await far.read(path))), when).toMatchObject({ status: "loaded" });
}

async function expectFinished(home: TestHome, far: Far, when: string): Promise<void> {
  await expectNothingLost(home, far, when);
  expect(await home.call("run"), when).toMatchObject({ status: 0, stderr: "" });
  const files = (await home.call("files")).json.map(({ file, status }) => `${file} ${status}`).sort();
  expect(files, when).toEqual(["1.txt loaded", "2.dat loaded"]);
  const moved = Object.keys(FILES).map((name) => `done/${name}`);
  expect(await far.paths(), when).toEqual([...moved, "receipts/1.txt.receipt.json", "receipts/2.dat.receipt.json"]);
  for (const [name, content] of Object.entries(FILES)) expect(String(await far.read(`done/${name}`))).toBe(content);
  expect(["data/remote", "data/held", "data/work"].flatMap(home.list), when).toEqual([]);
  await expectNothingLost(home, far, when);
}

onEachStore(
  useServers(),
  (makeFar) => {
    test("after a kill, the next run loads each file once, moves it and gives its receipt", LONG, async () => {
      const calm = await setUp(makeFar());
      calm.exec(["run"], { env: killing({ LIST_STEPS: calm.path("steps.txt") }) });
      const steps = readFileSync(calm.path("steps.txt"), "utf8").trimEnd().split("\n");
      expect(steps.length).toBeGreaterThan(30);
      for (const step of spread(steps.length)) {
        const far = makeFar();
        const home = await setUp(far);
        home.exec(["run"], { env: killing({ KILL_AT: String(step) }) });
        await expectFinished(home, far, `killed at ${step}, ${steps[step - 1]}`);
      }
    });

    test("so it does after a cut connection, which refuses no login", LONG, async () => {
      const first = makeFar();
      const line = await startLine(first.port);
      expect(await (await setUp(first, line.port)).call("run")).toMatchObject({ status: 0 });
      const outcomes = new Set<number | null>();
      for (const cutAt of spread(line.pieces)) {
        const far = makeFar();
        const home = await setUp(far, line.port);
        line.pieces = 0;
        line.fail = (_, number) => number === cutAt && (cutAt % 2 === 0 ? "cut" : "cut in half");
        outcomes.add((await home.call("run")).status);
        line.fail = () => false;
        await expectFinished(home, far, `cut at piece ${cutAt}`);
      }
      // A cut of the goodbye is no fault.
      expect([...outcomes].filter((status) => status !== 0)).toEqual([3]);
    });

    test("a file that came does not overtake an older one that was cut off", async () => {
      const far = makeFar();
      const line = await startLine(far.port);
      const home = makeHome();
      connect(home, far.connection(line.port));
      far.giveLogin(home);
      await far.write("out/2.txt", stamped("CUSTOMER", "20090702", ["ID|NAME", ...many.slice(0, 3)]));
      const older = Array.from({ length: 100_000 }, (_, at) => `${at}|Name number ${at}`);
      await far.write("out/1.txt", stamped("CUSTOMER", "20090701", ["ID|NAME", ...older]));
      let bytes = 0;
      line.fail = (piece) => (bytes += piece.length) > 2_000_000 && "cut";
      const waiting = { status: "arriving" };
      expect(await home.call("run")).toMatchObject({ status: 3, json: [waiting, waiting] });
      line.fail = () => false;
      expect((await home.call("run")).json[0]).toMatchObject({ file: "1.txt", status: "loaded" });
    });

    test("a server that falls silent in the middle of a file is given up on", async () => {
      const far = makeFar();
      const line = await startLine(far.port);
      const home = await setUp(far, line.port);
      connect(home, { ...far.connection(line.port), timeout: "3s" }, INBOX);
      line.fail = (piece) => piece.length > 20_000 && "mute";
      expect(await home.call("run")).toMatchObject({ status: 3, stderr: expect.stringContaining("fell silent") });
      line.fail = () => false;
      connect(home, far.connection(), INBOX);
      await expectFinished(home, far, "after silence");
    });

    test("an export that is cut or killed on its way never shows in part, and its changes are still owed", async () => {
      const far = makeFar();
      const line = await startLine(far.port);
      const to = "{ connection: far, path: 'sent/{date:yyyyMMdd}.txt' }";
      const job = `job: OUT\nsteps:\n  - export: { entity: CUSTOMER, changes: true, to: ${to} }`;
      const home = makeHome({ "spec/c.yaml": CUSTOMER_SPEC, "spec/jobs/out.yaml": job });
      connect(home, far.connection(line.port), {}, { inboxes: [] });
      far.giveLogin(home);
      home.gateway("load", home.write("1.txt", FILES["1.txt"]));
      const args = ["--json", "jobs", "run", "OUT", "--date"];
      const visible = async () => (await far.paths()).filter((path) => !path.includes("/."));

      line.fail = (piece) => piece.length > 20_000 && "cut in half";
      const cut = await home.start([...args, "2009-07-01"]).done;
      expect(cut.stdout).toContain("Cannot deliver far:sent/20090701.txt");
      const running = home.start([...args, "2009-07-01"]);
      line.fail = (piece) => piece.length > 20_000 && running.child.kill("SIGKILL") && "cut in half";
      expect([(await running.done).status, await visible()]).toEqual([null, []]);

      line.fail = () => false;
      expect((await home.start([...args, "2009-07-01"]).done).json).toMatchObject([{ status: "done" }]);
      expect(await far.paths()).toEqual(["sent/20090701.txt"]);
      home.write("back.txt", await far.read("sent/20090701.txt"));
      expect(readFileSync(home.path("back.txt"), "utf8")).toMatch(/^CUSTOMER\|20090701\|12000\|/);
    });
  },
  ["sftp", "s3"],
);
