// Files that only their feed's past, or an admin, can settle.
import { rmSync } from "node:fs";
import { expect, it } from "vitest";
import { CUSTOMER_SPEC, makeHome } from "../support/home.js";

const BY_NAME = `entity: PAY
mode: delta
key: [ID]
due: never
manifest: { name: "pay-{date:yyyyMMdd}.csv" }
columns: { ID: integer, NAME: text, AMOUNT: { type: decimal, scale: 2 } }
`;

it("a file that lacks the final line break which its feed's last had waits for an approval, which a rebuild keeps", () => {
  const home = makeHome({ "spec/pay.yaml": BY_NAME });
  const load = (day: number, text: string) =>
    home.gateway("load", home.write(`../pay-2009070${day}.csv`, `ID,NAME,AMOUNT\n${text}`)).json[0];
  expect(load(1, "1,Ada,98765.43\n")).toMatchObject({ status: "loaded" });
  expect(load(2, "2,Ben,98")).toMatchObject({ status: "quarantined", problems: [{ code: "maybe-cut" }] });
  expect(home.gateway("approve", "2").json).toMatchObject([{ status: "loaded" }]);
  expect(load(3, "3,Cy,5")).toMatchObject({ status: "loaded" });
  expect(home.gateway("rebuild", "PAY", "--yes").status).toBe(0);
  expect(home.gateway("reconcile").json).toMatchObject([{ status: "agrees", loads: 3 }]);
});

it("UTF-8 under a code page can be approved, and bytes that are no text cannot", () => {
  const home = makeHome({ "spec/pay.yaml": `${BY_NAME}encoding: windows-1252\n` });
  const garbled = home.gateway("load", home.write("../pay-20090701.csv", "ID,NAME,AMOUNT\n1,Müller,1\n"));
  expect(garbled.json).toMatchObject([{ status: "quarantined", problems: [{ code: "encoding" }] }]);
  expect(home.gateway("approve", "1").json).toMatchObject([{ status: "loaded" }]);

  home.write("spec/pay.yaml", BY_NAME);
  home.gateway("load", home.write("../pay-20090702.csv", Buffer.from("ID,NAME,AMOUNT\n2,M\xfcller,1\n", "latin1")));
  expect(home.gateway("approve", "2").status).toBe(2);
});

it("a held file that was deleted says so, and its resend takes its place", () => {
  const home = makeHome();
  const drop = (day: number) => home.drop(`${day}.txt`, "CUSTOMER", `2009070${day}`, ["ID|NAME", `1|day ${day}`]);
  for (const day of [1, 3]) drop(day);
  home.gateway("run");
  rmSync(home.path(home.list("data/held")[0]));
  drop(2);
  const { stderr } = home.gateway("run");
  expect(stderr).toMatch(/3\.txt is gone .* sent again.* gateway discard 2/);
  expect(stderr).not.toContain("ENOENT");
  drop(3);
  expect(home.gateway("run").status).toBe(0);
  expect(home.gateway("files").json.map(({ status }) => status)).toEqual(["loaded", "replaced", "loaded", "loaded"]);
});

it("after one of two gaps is skipped, every held file names the other", () => {
  const home = makeHome();
  for (const day of [1, 4, 5, 6]) home.drop(`${day}.txt`, "CUSTOMER", `2009070${day}`, ["ID|NAME", "1|Ada"]);
  home.gateway("run");
  home.gateway("skip", "CUSTOMER", "2009-07-02", "--reason", "closed");
  const messages = home.gateway("files", "--status", "held").json.map(({ problems }) => problems[0].message);
  expect(messages).toEqual(Array(3).fill(expect.stringContaining("waiting for 2009-07-03")));
});

it("status keeps a feed whose spec has a typo", () => {
  const home = makeHome();
  home.drop("1.txt", "CUSTOMER", "20090701", ["ID|NAME", "1|Ada"]);
  home.gateway("run");
  home.write("spec/customer.yaml", `${CUSTOMER_SPEC}colour: red\n`);
  const { status, stdout, stderr } = home.exec(["status"]);
  expect([status, stderr]).toEqual([2, expect.stringContaining("colour")]);
  expect(stdout).toMatch(/CUSTOMER +2009-07-01 .* spec broken/);
});
