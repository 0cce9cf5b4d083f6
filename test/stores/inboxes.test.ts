// The rules of a share, on each kind of connection.
import { createHash } from "node:crypto";
import { readFileSync, renameSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { FOLDERS, rows, SUMMED } from "../support/delivery-specs.js";
import { CUSTOMER_SPEC, makeHome, stamped, statuses, until } from "../support/home.js";
import { connect, inFolder, onEachStore, useServers, type Far } from "../support/stores.js";

const customers = (day: number, name = "Ada") => stamped("CUSTOMER", `2009070${day}`, ["ID|NAME", `1|${name}`]);
const receipt = async (far: Far, name: string) => JSON.parse(String(await far.read(`receipts/${name}.receipt.json`)));

function homeOn(far: Far, inbox: object = {}, spec = CUSTOMER_SPEC, more: object = {}) {
  const home = makeHome({ "spec/a.yaml": spec });
  connect(home, far.connection(), inbox, more);
  far.giveLogin(home);
  return { home, run: () => statuses(home.gateway("run")) };
}

onEachStore(useServers(), (makeFar) => {
  test("a file that is left there is taken once, and again at once if it is rewritten at the same size", async () => {
    const far = makeFar();
    const { home, run } = homeOn(far, { receipts: "receipts" });
    await Promise.all(["a.txt", "b.tmp", ".hidden", "sub/c.txt"].map((name) => far.write(`out/${name}`, customers(1))));
    const first = home.gateway("run");
    expect(first).toMatchObject({ status: 0, json: [{ file: "a.txt", status: "loaded" }] });
    expect(await receipt(far, "a.txt")).toEqual(first.json[0]);
    await far.write("out/a.txt", customers(2, "Ann"));
    expect([run(), run()]).toEqual([{ "a.txt": "loaded" }, {}]);
    expect(await receipt(far, "a.txt")).toMatchObject({ id: 2, date: "2009-07-02" });
    expect(home.query("select name from ods.customer")).toEqual([{ name: "Ann" }]);
    expect([String(await far.read("out/a.txt")), home.list("data/remote")]).toEqual([customers(2, "Ann"), []]);
    expect(home.exec(["show", "1"]).stdout).toMatch(/Came from +far:out\/a.txt/);
  });

  test.each([
    ["delete", []],
    [{ move: "done" }, ["done/a.txt"]],
  ])("a growing file stays there, and with then: %j goes once it is whole", async (then, left) => {
    const far = makeFar();
    const { home, run } = homeOn(far, { then });
    await far.write("out/a.txt", customers(1).slice(0, -3));
    expect([run(), await far.paths()]).toEqual([{ "a.txt": "arriving" }, ["out/a.txt"]]);
    await far.write("out/a.txt", customers(1));
    expect([run(), await far.paths()]).toEqual([{ "a.txt": "loaded" }, left]);
    await far.write("out/a.txt", customers(1));
    expect([run(), await far.paths()]).toEqual([{ "a.txt": "duplicate" }, left]);
    expect(home.gateway("files").json).toHaveLength(2);
  });

  test("parts wait there for their marker, in folders too, and have one receipt", async () => {
    const far = makeFar();
    const { home, run } = homeOn(far, { stall: "200ms", then: { move: "out/done" }, receipts: "receipts" }, FOLDERS);
    const names = ["_SUCCESS", "part-1.csv", "part-2.csv"].map((name) => `dt=2026-12-01/${name}`);
    await Promise.all([1, 2].map((part) => far.write(`out/${names[part]}`, rows(`${part},a`))));
    await far.write("out/dt=2026-12-01/notes.doc", "somebody else's");
    expect([run(), run()].map(Object.values)).toEqual(Array(2).fill(["arriving", "arriving"]));
    await far.write(`out/${names[0]}`, "");
    await until(() => run()[names[1]!] === "loaded");
    expect(home.query("select id from ods.item order by 1")).toEqual([{ id: 1 }, { id: 2 }]);
    expect(await far.paths()).toEqual([
      ...names.map((name) => `out/done/${name}`),
      "out/dt=2026-12-01/notes.doc",
      `receipts/${names[1]}.receipt.json`,
    ]);
    expect(await receipt(far, names[1]!)).toMatchObject({ status: "loaded", files: names });
  });

  test("a file waits for its checksum or its control file, and they leave together", async () => {
    const far = makeFar();
    const { home, run } = homeOn(far, { then: "delete" }, SUMMED);
    home.write("spec/c.yaml", `${CUSTOMER_SPEC}manifest: { name: "*.dat", sidecar: "{name}.ctl" }\n`);
    const [control, ...body] = customers(1).split(/(?<=\n)/);
    await Promise.all([far.write("out/rate-20261201.csv", rows("1,a")), far.write("out/c.dat.ctl", control!)]);
    expect(run()).toEqual({ "rate-20261201.csv": "arriving", "c.dat.ctl": "arriving" });
    await far.write("out/rate-20261201.csv.md5", createHash("md5").update(rows("1,a")).digest("hex"));
    await far.write("out/c.dat", body.join(""));
    expect([run(), await far.paths()]).toEqual([{ "rate-20261201.csv": "loaded", "c.dat": "loaded" }, []]);
  });

  test("serve looks at its every, and writes the receipt of a refusal", async () => {
    const far = makeFar();
    const inbox = { every: "100ms", receipts: "receipts", entities: ["OTHER"] };
    const { home } = homeOn(far, inbox, CUSTOMER_SPEC, { web: { port: 0 } });
    const { child, output, done } = home.start(["serve"]);
    await until(() => output.stderr.includes("Watching far:out"));
    await far.write("out/a.txt", customers(1));
    expect(await until(() => receipt(far, "a.txt").catch(() => null))).toMatchObject({
      status: "quarantined",
      problems: [{ code: "unknown-entity" }],
    });
    expect(home.gateway("files").json[0].problems[0].message).toContain("the inbox far:out,");
    child.kill("SIGTERM");
    expect(await done).toMatchObject({ status: 0, stderr: expect.not.stringContaining('"level":"error"') });
  });
});

test("time that passes while a server is away counts for nothing, so a stale copy is never taken", async () => {
  const far = inFolder();
  const { home, run } = homeOn(far, { stall: "300ms" });
  await far.write("out/a.txt", customers(1).slice(0, -3));
  expect(run()).toEqual({ "a.txt": "arriving" });
  await far.write("out/a.txt", customers(1));
  renameSync(`${far.root}/out`, `${far.root}/away`);
  await new Promise((resolve) => setTimeout(resolve, 400));
  const fault = { status: 3, stderr: expect.stringContaining("The inbox far:out cannot be read") };
  expect(home.gateway("run")).toMatchObject({ ...fault, json: [{ status: "arriving" }] });
  expect(home.gateway("status")).toMatchObject(fault);
  renameSync(`${far.root}/away`, `${far.root}/out`);
  expect(run()).toEqual({ "a.txt": "loaded" });
  expect(home.exec(["status"])).toMatchObject({ status: 0, stdout: expect.stringMatching(/far:out +20.* UTC +ok +0/) });
});

test("a part that cannot be fetched holds its delivery back, marker or no marker", async () => {
  const far = inFolder();
  const settings = (fileBytes: number) => ({ limits: { fileBytes } });
  const { home, run } = homeOn(far, { stall: "0s", then: "delete" }, FOLDERS, settings(20));
  const parts = { "part-1.csv": rows("1,a"), "part-2.csv": rows(`2,${"b".repeat(30)}`), _SUCCESS: "" };
  for (const [name, content] of Object.entries(parts)) await far.write(`out/dt=2026-12-01/${name}`, content);
  expect(home.gateway("run")).toMatchObject({ status: 2, stderr: expect.stringContaining("limits.fileBytes is 20") });
  expect([Object.values(run()), (await far.paths()).length]).toEqual([Array(3).fill("arriving"), 3]);
  connect(home, far.connection(), { stall: "0s", then: "delete" }, settings(1000));
  expect(Object.values(run())).toEqual(["loaded"]);
  expect([home.query("select id from ods.item").length, far.has("out/dt=2026-12-01")]).toEqual([2, false]);
});

test("a copy that is lost or altered here is fetched again, and one that its sender takes back is forgotten", async () => {
  const far = inFolder();
  const { home, run } = homeOn(far, { then: "delete" }, SUMMED);
  await Promise.all([1, 2, 3].map((day) => far.write(`out/rate-2026120${day}.csv`, rows(`${day},a`))));
  run();
  const [lost, altered] = home.list("data/remote");
  rmSync(home.path(lost!));
  home.write(altered!, "other");
  await far.remove("out/rate-20261203.csv");
  expect(run()).toEqual({ "rate-20261201.csv": "arriving", "rate-20261202.csv": "arriving" });
  const copies = home.list("data/remote").map((path) => readFileSync(home.path(path), "utf8"));
  expect([copies, (await far.paths()).length]).toEqual([[rows("1,a"), rows("2,a")], 2]);
});

test("a file that cannot be moved away is a fault, and is not taken again", async () => {
  const far = inFolder();
  const { home, run } = homeOn(far, { then: { move: "done" } });
  await Promise.all([far.write("out/a.txt", customers(1)), far.write("done", "in the way")]);
  const fault = { status: 3, stderr: expect.stringContaining("far:out/a.txt was taken, but could not be moved") };
  expect(home.gateway("run")).toMatchObject({ ...fault, json: [{ status: "loaded" }] });
  expect(home.gateway("run")).toMatchObject({ ...fault, json: [] });
  await far.remove("done");
  expect([run(), await far.paths()]).toEqual([{}, ["done/a.txt"]]);
});
