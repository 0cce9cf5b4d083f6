import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { describeTargets } from "../support/targets.js";
import { drop, homeWithPast, PARCEL_SPEC, parcels, placesOf, send, swapSides, type Parcel } from "./support.js";

const DAMAGE: [column: keyof Parcel, words: RegExp, spoil: (value: string) => string | number][] = [
  ["OWNER", /values are gone/, () => ""],
  ["PRICE", /100 times the old ones: has the unit changed/, (price) => Math.round(100 * Number(price))],
  ["OWNER", /letters are garbled/, (owner) => Buffer.from(owner).toString("latin1")],
  ["POSTCODE", /lost their leading zeros/, Number],
  ["SENT", /day and month exchanged/, (date) => date.replace(/-(..)-(..)/, "-$2-$1")],
];

const spoilt = (rows: Parcel[], [column, , spoil]: (typeof DAMAGE)[number]) =>
  rows.map((row) => ({ ...row, [column]: spoil(String(row[column])) }));

describeTargets("a valid but wrong file", (target) => {
  test("is stopped for each known kind of damage, as check says it would be", async () => {
    const home = await homeWithPast(target);
    for (const [at, damage] of DAMAGE.entries()) {
      const name = `bad${at}.txt`;
      renameSync(drop(home, 20, spoilt(parcels(20), damage), { name }), home.path(name));
      const [checked] = home.gateway("check", name, "--against-target").json;
      const file = send(home, 20, spoilt(parcels(20), damage), { name });
      expect([file.status, placesOf(file)]).toEqual(["quarantined", [`unusual ${damage[0]} stop`]]);
      expect(file.problems[0].message).toMatch(damage[1]);
      expect([checked.status, checked.problems]).toEqual(["invalid", file.problems]);
    }
    expect(home.query("select count(*) as n from ods.gateway_profiles")).toEqual([{ n: 20 }]);
    expect(send(home, 20, parcels(20))).toMatchObject({ status: "loaded", problems: [] });
  });

  test("loads once approved, and is then the new normal", async () => {
    const home = await homeWithPast(target);
    const file = send(home, 20, parcels(20).map(swapSides));
    expect(placesOf(file)).toEqual(["unusual LENGTH stop", "unusual WIDTH stop"]);
    expect(file.problems[1].message).toBe(
      "WIDTH changed in 300 of 300 rows, where it seldom does. Its new values are LENGTH's old ones: are the columns swapped? " +
        'For example, "10" became "500" for ID "1"; "11" became "501" for ID "2"; "12" became "502" for ID "3".',
    );
    expect(home.exec(["show", String(file.id)]).stdout).toContain(`gateway approve ${file.id}`);
    expect(home.gateway("approve", String(file.id), "--reason", "remeasured").json).toMatchObject([
      { status: "loaded", problems: [] },
    ]);
    expect(send(home, 21, parcels(21).map(swapSides))).toMatchObject({ status: "loaded", problems: [] });
    expect(send(home, 22, parcels(22))).toMatchObject({ status: "loaded", problems: [] });
  });
});

test("damage only warns before 20 loads, in under 100 rows, or under unusual: warn", async () => {
  const warned = ["loaded", ["unusual LENGTH warn", "unusual WIDTH warn"]];
  const young = send(await homeWithPast(null, { days: 19 }), 19, parcels(19).map(swapSides));
  expect([young.status, placesOf(young)]).toEqual(warned);

  const small = send(
    await homeWithPast(null, { rowsOn: (day) => parcels(day, 99) }),
    20,
    parcels(20, 99).map(swapSides),
  );
  expect([small.status, placesOf(small)]).toEqual(warned);

  const home = await homeWithPast(null);
  const { id } = send(home, 20, parcels(20).map(swapSides));
  home.write("spec/parcel.yaml", `${PARCEL_SPEC}unusual: warn\n`);
  const [lowered] = home.gateway("retry", String(id)).json;
  expect([lowered.status, placesOf(lowered)]).toEqual(warned);
});

test("unusual: ignore says nothing", async () => {
  const home = await homeWithPast(null, { spec: `${PARCEL_SPEC}unusual: ignore\n` });
  expect(send(home, 20, parcels(20).map(swapSides))).toMatchObject({ status: "loaded", problems: [] });
});

test("the loads count only while the spec reads files in the same way", async () => {
  const home = await homeWithPast(null);
  home.write("spec/parcel.yaml", `${PARCEL_SPEC}maxDeleted: 50%\n`);
  const file = send(home, 20, parcels(20).map(swapSides));
  expect(file.status).toBe("quarantined");
  home.write("spec/parcel.yaml", PARCEL_SPEC.replace("WIDTH: integer", "WIDTH: { type: integer, min: 1 }"));
  expect(home.gateway("retry", String(file.id)).json).toMatchObject([{ status: "loaded", problems: [] }]);
});

test("a column that is cleared in a minority of the rows that have it is not damaged", async () => {
  const home = await homeWithPast(null);
  const rows = parcels(20).map((row, at) => (at % 5 < 2 ? { ...row, OWNER: "" } : row));
  expect(send(home, 20, rows)).toMatchObject({ status: "loaded", problems: [] });
});

test("a profile holds no value", async () => {
  const home = await homeWithPast(null, { days: 19 });
  send(home, 19, parcels(19).map(swapSides));
  const stored = JSON.stringify(home.query("select profile, warnings from ods.gateway_profiles"));
  expect(stored).toContain("swapped");
  expect(stored).not.toMatch(/Smith|ller|2023|01000|50\d/);
});
