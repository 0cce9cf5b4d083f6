import { expect, test } from "vitest";
import { killing, makeHome } from "../support/home.js";
import { describeTargets } from "../support/targets.js";
import { drop, homeWithPast, PARCEL_SPEC, parcels, placesOf, send } from "./support.js";

const repriced = (day: number) => parcels(day).map((row) => ({ ...row, PRICE: (1.04 * Number(row.PRICE)).toFixed(2) }));

test("a repricing loads with a warning, which raises no alert and leaves nothing to retry", async () => {
  const home = await homeWithPast(null);
  const file = send(home, 20, repriced(20));
  expect([file.status, placesOf(file)]).toEqual(["loaded", ["unusual PRICE warn"]]);
  expect(file.problems[0].message).toMatch(
    /^PRICE changed in 300 of 300 rows, where about 3 do\. For example, "6.00" became "6.24"/,
  );
  expect(home.gateway("alerts").json).toEqual([]);
  expect(home.gateway("retry", String(file.id)).stderr).toContain("nothing to try again");
});

test("a warning outlives a crash just after the commit, without its examples", async () => {
  const home = await homeWithPast(null, { days: 8 });
  drop(home, 8, repriced(8));
  // SQLite's import table commits just after the history.
  expect(home.exec(["run"], { env: killing({ KILL_AT: "import.db" }) }).status).toBeNull();
  expect(home.gateway("run").json).toMatchObject([
    { status: "loaded", problems: [{ level: "warn", message: "PRICE changed in 300 of 300 rows, where about 3 do." }] },
  ]);
});

test("the last file again is unusual, unless the feed has stood still before", async () => {
  const home = await homeWithPast(null, { days: 8 });
  const again = send(home, 8, parcels(7));
  expect([again.status, placesOf(again)]).toEqual(["loaded", ["unusual null warn"]]);
  expect(again.problems[0].message).toContain("None of the 300 rows changed");
  expect(send(home, 9, parcels(7)).problems).toEqual([]);
});

test("a feed that rests at weekends should not on a working day", async () => {
  // Days 5 and 6 are a weekend.
  const rowsOn = (day: number) => parcels(day % 7 > 4 ? day - (day % 7) + 4 : day);
  const home = await homeWithPast(null, { days: 15, rowsOn });
  expect(send(home, 15, rowsOn(14)).problems).toMatchObject([
    { message: expect.stringContaining("on a working day about 3 do") },
  ]);
});

test("keys that are written differently are unusual, although too few go for mass-delete", async () => {
  const home = await homeWithPast(null, { days: 6, rowsOn: (day) => parcels(day, 1000) });
  const rows = parcels(6, 1000).map((row, at) => (at < 150 ? { ...row, ID: 5000 + at } : row));
  expect(send(home, 6, rows).problems).toMatchObject([
    { message: expect.stringContaining("150 keys go and 150 come") },
  ]);
});

test("a row count is held against its weekday's, once there are four of those", async () => {
  const spec = PARCEL_SPEC.replace("snapshot", "append");
  // Day 6 is a Sunday.
  const rowsOn = (day: number, count = day % 7 === 6 ? 100 : 200) =>
    parcels(0, count).map((row, at) => ({ ...row, ID: 1000 * day + at }));
  const home = await homeWithPast(null, { days: 27, spec, rowsOn });
  expect(send(home, 27, rowsOn(27, 200)).problems).toEqual([]);
  expect(send(home, 28, rowsOn(28)).problems).toEqual([]);
  expect(send(home, 29, rowsOn(29, 100)).problems).toMatchObject([
    {
      code: "unusual",
      level: "warn",
      message: "The file has 100 rows, where a Tuesday brings about 200 (142 to 280).",
    },
  ]);
});

describeTargets("deleted keys", (target) => {
  const PERSON =
    "entity: PERSON\nmode: delta\nkey: [CODE]\ndue: never\ndeleteWhen: GONE\ncolumns: { CODE: text, AGE: integer, GONE: boolean }\n";
  const child = (entity: string, mode: string) =>
    `entity: ${entity}\nmode: ${mode}\nkey: [ID]\ndue: never\ncolumns: { ID: integer, WHO: { type: text, length: 3, references: PERSON } }\n`;

  test("that other entities still refer to give a warning, until that is usual", async () => {
    const home = makeHome({
      "spec/p.yaml": PERSON,
      "spec/c.yaml": child("CARD", "snapshot"),
      "spec/v.yaml": child("VISIT", "append"),
    });
    home.write("gateway.yaml", (await target.fresh(home.dir)).yaml);
    const people = (codes: string[], GONE = false, AGE = 30) => codes.map((CODE) => ({ CODE, AGE, GONE }));
    const sendPeople = (day: number, rows: object[]) => send(home, day, rows, { feed: "PERSON" }).problems;
    const held = ["a", "a", "b", "c", "d", "e", "f", "g"].map((WHO, ID) => ({ ID, WHO }));
    drop(home, 0, held, { feed: "CARD", name: "cards.txt" });
    drop(home, 0, held.slice(2, 3), { feed: "VISIT", name: "visits.txt" });
    expect(sendPeople(0, people([..."abcdefgxy", "longer"]))).toEqual([]);

    expect(sendPeople(1, [...people(["x"], true), ...people(["a"], false, 31)])).toEqual([]);
    expect(
      sendPeople(2, people(["a", "b", "y", "longer"], true)).map(({ level, message }: any) => [level, message]),
    ).toEqual([
      ["warn", 'The file deletes 2 keys that 3 rows of CARD still refer to. For example, CODE "a"; CODE "b".'],
      ["warn", 'The file deletes 1 key that 1 row of VISIT still refers to. For example, CODE "b".'],
    ]);
    expect([..."cdefg"].map((code, at) => sendPeople(3 + at, people([code], true)).length)).toEqual([1, 1, 1, 1, 0]);
  });
});
