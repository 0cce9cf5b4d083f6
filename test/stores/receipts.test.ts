import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { strToU8, zipSync } from "fflate";
import { expect, test } from "vitest";
import { BUNDLE, net } from "../support/delivery-specs.js";
import { CUSTOMER_SPEC, killing, makeHome, type TestHome } from "../support/home.js";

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
