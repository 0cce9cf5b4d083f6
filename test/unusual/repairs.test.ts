import { expect, test } from "vitest";
import type { TestHome } from "../support/home.js";
import { describeTargets } from "../support/targets.js";
import { dateOf, homeWithPast, parcels, placesOf, send, swapSides } from "./support.js";

const profilesOf = (home: TestHome) =>
  home.query(`select l."date", p."profile" from ods.gateway_profiles p left join ods.gateway_loads l
    on l.id = p.load_id and l.status = 'loaded' order by l."date"`);

function repair(home: TestHome, ...words: (string | number)[]) {
  const result = home.gateway(...words.map(String), "--yes", "--reason", "test");
  expect(result.status, result.stderr).toBe(0);
}

describeTargets("profiles", (target) => {
  test("are the same after a rebuild, a rewind or a reconciliation, and no replay asks again", async () => {
    const home = await homeWithPast(target);
    const { id } = send(home, 20, parcels(20).map(swapSides));
    home.gateway("approve", String(id), "--reason", "remeasured");
    const warned = send(
      home,
      21,
      parcels(21).map((row) => ({ ...swapSides(row), SENT: "2023-12-24" })),
    );
    expect(placesOf(warned)).toEqual(["unusual SENT warn"]);
    const profiles = profilesOf(home);

    repair(home, "rebuild", "PARCEL");
    expect(home.gateway("reconcile").status).toBe(0);
    expect(profilesOf(home)).toEqual(profiles);
    expect(home.gateway("show", String(warned.id)).json[0].problems).toEqual(warned.problems);

    repair(home, "rewind", "PARCEL", dateOf(17));
    expect(profilesOf(home)).toEqual(profiles.slice(0, 18));
    expect(home.gateway("retry", "--all").json.map(({ status }) => status)).toEqual(Array(4).fill("loaded"));
    expect(profilesOf(home)).toEqual(profiles);
  });

  test("judge a replacement against the days before it, and follow it as if it had come in order", async () => {
    const rowsOn = (day: number) => (day === 21 ? parcels(day).map(swapSides) : parcels(day));
    const home = await homeWithPast(target, { days: 24 });
    const { id } = send(home, 21, rowsOn(21), { name: "late.txt" });
    home.gateway("replace", String(id), "--yes", "--reason", "corrected");
    const [refused] = home.gateway("show", String(id)).json;
    expect(placesOf(refused)).toEqual(["unusual LENGTH stop", "unusual WIDTH stop", "date-passed null stop"]);

    home.gateway("approve", String(id), "--reason", "remeasured");
    repair(home, "replace", id);

    const inOrder = await homeWithPast(null, { days: 21 });
    inOrder.gateway("approve", String(send(inOrder, 21, rowsOn(21)).id), "--reason", "remeasured");
    for (const day of [22, 23]) send(inOrder, day, rowsOn(day));
    expect(profilesOf(home)).toEqual(profilesOf(inOrder));
  });
});

test("the approval of one file does not pass to another that replaces it", async () => {
  const home = await homeWithPast(null);
  home.gateway("approve", String(send(home, 20, parcels(20).map(swapSides)).id), "--reason", "remeasured");
  const { id } = send(
    home,
    20,
    parcels(20).map((row) => ({ ...row, OWNER: "" })),
    { name: "again.txt" },
  );
  home.gateway("replace", String(id), "--yes", "--reason", "corrected");
  expect(placesOf(home.gateway("show", String(id)).json[0])).toContain("unusual OWNER stop");
});
