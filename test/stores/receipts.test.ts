import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { strToU8, zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { BUNDLE, net } from "../support/delivery-specs.js";
import { hasGpg, makePgpParties } from "../support/gpg.js";
import { CUSTOMER_SPEC, killing, makeHome, stamped, type TestHome } from "../support/home.js";
import { drop as dropParcels, homeWithPast, parcels, swapSides } from "../unusual/support.js";

const SETTINGS = "settle: 0s\nstall: 0s\ninboxes: [{ path: inbox, receipts: inbox/receipts }]";
const setUp = () => makeHome({ "spec/c.yaml": CUSTOMER_SPEC, "gateway.yaml": SETTINGS });
const receipt = (home: TestHome, name: string) =>
  JSON.parse(readFileSync(home.path(`inbox/receipts/${name}.receipt.json`), "utf8"));
const drop = (home: TestHome, name: string, day: number, row = "1|Ada") =>
  home.drop(name, "CUSTOMER", `2009070${day}`, ["ID|NAME", row]);

test("a decided file gets its object, a held one waits, and a later decision is told too", () => {
  const home = setUp();
  drop(home, "1.txt", 1);
  drop(home, "2.txt", 2, "x|Bad");
  drop(home, "3.txt", 3);
  const { json } = home.gateway("run");
  expect(json.map(({ status }) => status)).toEqual(["loaded", "quarantined", "held"]);
  expect(["1.txt", "2.txt"].map((name) => receipt(home, name))).toEqual(json.slice(0, 2));
  expect(home.list("inbox")).toHaveLength(2);

  rmSync(home.path("inbox/receipts/1.txt.receipt.json"));
  home.gateway("discard", "2", "--reason", "bad");
  expect(home.exec(["run"]).stdout).not.toContain("subfolder");
  expect([home.list("inbox").length, receipt(home, "2.txt").status]).toEqual([1, "discarded"]);
});

test("the receipt of a corrected file is not written over by that of the one it replaced", () => {
  const home = setUp();
  drop(home, "a.txt", 1, "x|Bad");
  home.gateway("run");
  drop(home, "a.txt", 1);
  home.gateway("run");
  expect(home.gateway("files").json.map(({ status }) => status)).toEqual(["replaced", "loaded"]);
  expect(receipt(home, "a.txt")).toMatchObject({ id: 2, status: "loaded" });
});

test("a file of several entities has one receipt, which leads with the share to blame", () => {
  const home = makeHome({ "spec/a.yaml": BUNDLE.stop, "spec/b.yaml": BUNDLE.call, "gateway.yaml": SETTINGS });
  const members = Object.entries(net("x,bad")).map(([name, text]) => [name, strToU8(text)]);
  home.write("inbox/net-20261201.zip", zipSync(Object.fromEntries(members)));
  home.gateway("run");
  const { entity, status, shares } = receipt(home, "net-20261201.zip");
  expect([entity, status, shares.length]).toEqual(["CALL", "quarantined", 2]);
});

test("a receipt outlives a kill and a folder that cannot be written to, and holds no file up", () => {
  const home = setUp();
  drop(home, "1.txt", 1);
  expect(home.exec(["run"], { env: killing({ KILL_AT: "inbox/receipts" }) }).status).toBeNull();
  mkdirSync(home.path("inbox/receipts/1.txt.receipt.json"));
  drop(home, "2.txt", 2);
  const fault = { status: 3, stderr: expect.stringContaining("Receipts cannot be written to") };
  expect(home.gateway("run")).toMatchObject({ ...fault, json: [{ status: "loaded" }] });
  expect(home.gateway("status")).toMatchObject({ ...fault, json: [{}, { inbox: { unsentReceipts: 1 } }] });
  rmSync(home.path("inbox/receipts/1.txt.receipt.json"), { recursive: true });
  expect([home.gateway("run").status, home.gateway("status").status]).toEqual([0, 0]);
  expect(["1.txt", "2.txt"].map((name) => receipt(home, name).status)).toEqual(["loaded", "loaded"]);
});

test("the draft that a kill leaves beside the receipts goes when its receipt is written", () => {
  const home = setUp();
  const names = () => readdirSync(home.path("inbox/receipts"));
  drop(home, "1.txt", 1);
  const env = killing({ KILL_AT: `rename ${home.path("inbox/receipts")}` });
  expect(home.exec(["run"], { env }).status).toBeNull();
  expect(names()).toEqual([expect.stringMatching(/^\.gateway-/)]);
  home.gateway("run");
  expect(names()).toEqual(["1.txt.receipt.json"]);
});

test("only the files of that inbox, decided since it had receipts, get one", () => {
  const home = makeHome({ "spec/c.yaml": CUSTOMER_SPEC });
  drop(home, "1.txt", 1);
  home.gateway("run");
  home.write("gateway.yaml", SETTINGS.replace("}]", "}, other]"));
  drop(home, "../other/2.txt", 2);
  drop(home, "3.txt", 3);
  home.gateway("run");
  expect(home.list("inbox")).toEqual(["inbox/receipts/3.txt.receipt.json"]);
});

const spec = (entity: string, rest = "") =>
  `entity: ${entity}\nmode: delta\nkey: [ID]\ndue: never\ncolumns: { ID: integer, V: text }\n${rest}\n`;
const extract = (feed: string, day: number, ...rows: string[]) => stamped(feed, `2026120${day}`, ["ID,V", ...rows]);
const allReceipts = (home: TestHome) =>
  home
    .list("inbox")
    .map((path) => readFileSync(home.path(path), "utf8"))
    .join();

test("a receipt quotes its file's values, but none that a lookup has read, and names no other entity", () => {
  const lookup = `maxRejects: 9
lookups: { other: { entity: HIDDEN, on: { ID: ID }, missing: allow } }
derive: { THEIRS: { type: text, from: other.V } }
checks: { same: { assert: "THEIRS is null or V = THEIRS" } }`;
  const home = makeHome({ "spec/own.yaml": spec("OWN", lookup), "spec/hidden.yaml": spec("HIDDEN") });
  home.write("gateway.yaml", SETTINGS);
  home.gateway("load", home.write("hidden.txt", extract("HIDDEN", 1, "1,SECRET")));
  home.write("inbox/own.txt", extract("OWN", 1, "1,a", "MINE,a", "3,a"));
  home.write("inbox/typo.txt", extract("NOBODY", 1, "1,a"));
  expect(JSON.stringify(home.gateway("run").json)).toMatch(/SECRET.*HIDDEN|HIDDEN.*SECRET/);
  expect(receipt(home, "own.txt").problems).toMatchObject([
    { code: "check-failed", line: 3 },
    { code: "bad-value", line: 4, column: "ID", value: "MINE" },
  ]);
  expect(receipt(home, "typo.txt")).toMatchObject({ entity: "NOBODY", problems: [{ code: "unknown-entity" }] });
  expect(allReceipts(home)).not.toMatch(/SECRET|HIDDEN/);
});

test("a receipt tells nothing of an entity that its inbox may not send", () => {
  const home = makeHome({
    "spec/own.yaml": spec("OWN"),
    "spec/hidden.yaml": spec("HIDDEN", 'manifest: { name: "h-{date}.csv" }'),
    "spec/split.yaml": spec("SPLIT", "sources: [SECRET]"),
    "gateway.yaml": SETTINGS.replace("}]", ", entities: [OWN] }]"),
    "inbox/h-20261201.csv": "ID,V\n1,a\n",
    "inbox/split.txt": extract("SPLIT", 1, "1,a"),
  });
  expect(home.gateway("run").json.map(({ status }) => status)).toEqual(["quarantined", "quarantined"]);
  expect(receipt(home, "h-20261201.csv")).toMatchObject({ entity: null, problems: [{ code: "unknown-entity" }] });
  expect(allReceipts(home)).not.toMatch(/SECRET|HIDDEN/);
});

test("the receipt of an unusual file quotes no stored row", { timeout: 120_000 }, async () => {
  const home = await homeWithPast(null, { days: 5 });
  home.write("gateway.yaml", SETTINGS);
  dropParcels(home, 5, parcels(5).map(swapSides));
  expect(home.gateway("run").json[0].problems[0].message).toContain("For example");
  expect(receipt(home, "day5.txt").problems[0]).toMatchObject({
    code: "unusual",
    message: "It is unlike its feed's earlier files.",
  });
});

describe.skipIf(!hasGpg)("with PGP", () => {
  const { makePgpHome, sealed } = makePgpParties();

  test("a receipt quotes nothing that came encrypted, even once erase has rewritten the file", () => {
    const home = makePgpHome({
      "gateway.yaml": `${SETTINGS.replace("settle: 0s\n", "")}\npgp: { keys: [us] }`,
      "spec/own.yaml": spec("OWN", "maxRejects: 9").replace("V: text", "V: { type: text, length: 3, personal: true }"),
    });
    const sent = home.send({
      "own.pgp": sealed(extract("OWN", 1, "1,a", "SECRET,a", "2,SECRET2")),
      "other.pgp": sealed(extract("SECRET", 1, "1,a")),
    });
    expect(sent.map((file) => JSON.stringify(file).includes("SECRET"))).toEqual([true, true]);
    const problems = [4, 5].map((line) => ({ code: "bad-value", line, value: null }));
    expect(receipt(home, "own.pgp")).toMatchObject({ entity: "OWN", status: "loaded", problems });
    expect(allReceipts(home)).not.toContain("SECRET");

    rmSync(home.path("inbox/receipts/own.pgp.receipt.json"));
    expect(home.gateway("erase", "OWN", "2", "--reason", "asked", "--yes").status).toBe(0);
    expect(receipt(home, "own.pgp").problems).toMatchObject(problems);
    expect(allReceipts(home)).not.toContain("SECRET");
  });
});

test("receipts: true is refused, and does not become a folder of that name", () => {
  const home = makeHome({ "gateway.yaml": "inboxes: [{ path: inbox, receipts: true }]" });
  expect(home.gateway("run")).toMatchObject({ status: 2, stderr: expect.stringContaining("must name a folder") });
});
