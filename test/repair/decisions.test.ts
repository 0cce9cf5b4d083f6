import { appendFileSync } from "node:fs";
import { expect, it } from "vitest";
import { describeTargets } from "../support/targets.js";
import {
  BOOKING,
  bookings,
  day,
  days,
  FX,
  FX_TABLES,
  makeRig,
  named,
  rates,
  stateAfter,
  type Sent,
} from "./support.js";

const SPECS = { fx: FX, booking: BOOKING };

describeTargets("rewind", (target) => {
  it("puts a feed and its dependants back, to before the first load too, and retry brings them on", async () => {
    const rig = await makeRig(target, SPECS);
    const files = [...days(2, rates, bookings), rates(3, "EUR|9", "NEW|1"), bookings(3)];
    await rig.send(...files);
    const before = await rig.state(...FX_TABLES);
    expect((await rig.preview({ action: "rewind", feed: "fx", date: "20090703" })).isEmpty).toBe(true);

    expect((await rig.rewind("FX", 1)).files).toEqual({ fx2: "rewound", fx3: "rewound", b2: "rewound", b3: "rewound" });
    expect(await rig.state(...FX_TABLES)).toEqual(await stateAfter(target, SPECS, files.slice(0, 2)));
    expect((await rig.run()).files).toEqual({});
    expect((await rig.decide("retry", "fx3")).files).toEqual({ fx3: "held" });
    expect((await rig.send(named("again", rates(2)))).files).toEqual({ again: "loaded", fx3: "loaded" });

    await rig.rewind("FX", "2009-06-30");
    expect(Object.values(await rig.state(...FX_TABLES)).flat()).toEqual([]);
    expect(Object.keys((await rig.decide("retry")).files)).toEqual(["fx1", "b1", "again", "b2", "fx3", "b3"]);
    expect(await rig.state(...FX_TABLES)).toEqual(before);
  });

  it("leaves a parent alone, and does not load again a file that was altered in the archive", async () => {
    const rig = await makeRig(target, SPECS);
    await rig.send(...days(2, rates, bookings));
    expect((await rig.rewind("BOOKING", 1)).files).toEqual({ b2: "rewound" });
    appendFileSync(rig.archived("b2"), "7|EUR|1\n");
    await expect(rig.decide("retry")).rejects.toThrow("no longer the file that was loaded");
  });
});

describeTargets("retry of a loaded file", (target) => {
  it("lets its rejected rows find parents that came later, in every later repair too", async () => {
    const rig = await makeRig(target, { fx: FX, booking: `${BOOKING}maxRejects: 5\n` });
    const early: Sent = ["b2", "BOOKING", 2, ["ID|CURRENCY|AMOUNT", "20|EUR|100", "21|NEW|100", "22|NEVER|100"]];
    await rig.send(rates(1), bookings(1), rates(2), early);
    expect((await rig.decide("retry", "b2")).notes).toContain("same problems");
    await rig.send(rates(3, "EUR|9", "NEW|2"), bookings(3), rates(4, "EUR|9", "NEW|3"));

    const { views } = await rig.decide("retry", "b2");
    expect(views).toMatchObject([
      { file: "b2", counts: { inserted: 2, rejected: 1 } },
      { file: "b3", status: "loaded" },
    ]);
    const locals = async (table: string) =>
      (await rig.rows(`select "local" from ${table} where id >= 20 order by id`)).map(({ local }) => local);
    expect(await locals("ods.booking")).toEqual([420, 200]);
    expect(await rig.rows(`select "line" from ods.gateway_rejects`)).toEqual([{ line: 5 }]);

    await rig.send(named("fix", rates(3, "EUR|9", "NEW|7")));
    await rig.replace("fix");
    await rig.rewind("BOOKING", 2);
    for (const table of ["ods.booking", "imp.booking"]) expect(await locals(table)).toEqual([420, 700]);
  });
});

describeTargets(
  "decisions",
  (target) => {
    it("approve waives only what it may, and discard frees the files that waited", async () => {
      const rig = await makeRig(target, { fx: `${FX}calendar: workdays\n` });
      await rig.send(named("bad", rates(2, "EUR|x")), rates(3), rates(4));
      await expect(rig.decide("approve", "fx4", "bad")).rejects.toThrow("no problem that approve waives");
      expect(rig.statuses()).toEqual({ bad: "quarantined", fx3: "held", fx4: "quarantined" });
      expect((await rig.decide("discard", "bad")).files).toEqual({ bad: "discarded", fx3: "loaded" });
      expect((await rig.decide("approve")).files).toEqual({ fx4: "loaded" });
      await expect(rig.decide("discard", "fx3")).rejects.toThrow("rewind");
      await expect(rig.decide("retry", "fx3")).rejects.toThrow("nothing to try again");
      expect(rig.list("quarantine")).toEqual([]);
      expect(rig.kept()[0]).toHaveLength(3);
    });

    it("skip frees children, covers ranges, and lets a file that comes after all load", async () => {
      const rig = await makeRig(target, SPECS);
      await rig.send(rates(1), ...days(2, bookings), bookings(6));
      expect((await rig.skip("fx", day(2))).files).toEqual({ b2: "loaded" });
      expect((await rig.send(rates(2))).files).toEqual({ fx2: "loaded", b2: "loaded" });
      await expect(rig.skip("FX", day(2))).rejects.toThrow("has loaded up to 2009-07-02");
      await expect(rig.skip("FX@A", day(3))).rejects.toThrow("not a feed");
      expect((await rig.skip(null, `${day(3)}..${day(5)}`)).files).toEqual({});
      expect((await rig.send(rates(6))).files).toEqual({ fx6: "loaded", b6: "loaded" });
      expect(await rig.rows("select distinct who, reason from ods.gateway_skips")).toEqual([
        { who: "tester", reason: "a test" },
      ]);
    });

    it("prune keeps what a feed needs, and repairs that need the rest are refused", async () => {
      const rig = await makeRig(target, SPECS);
      // Only its file can tell that a row which came again was among a load's import rows.
      const again = (n: number): Sent => [`b${n}`, "BOOKING", n, [...bookings(n)[3], "0|USD|1"]];
      await rig.send(...days(5, rates), ...days(3, again));
      await rig.rewind("FX", 4);
      await rig.send(named("fix", rates(2, "EUR|5")));
      const before = await rig.state(...FX_TABLES);
      expect(Object.keys((await rig.repair({ action: "prune", before: day(9) })).files)).toEqual([
        "fx1",
        "fx2",
        "fx3",
        "b1",
        "b2",
      ]);
      expect(rig.kept().map((folder) => folder.length)).toEqual([3, 1, 0, 0]);
      for (const attempt of [() => rig.rewind("BOOKING", 2), () => rig.replace("fix"), () => rig.rebuild("FX")])
        await expect(attempt()).rejects.toThrow("prune has deleted");
      expect(await rig.state(...FX_TABLES)).toEqual(before);
      expect((await rig.send(named("resent", rates(1)))).files).toEqual({ resent: "duplicate" });
      expect((await rig.decide("retry", "fx5")).files).toEqual({ fx5: "loaded" });
    });

    it("the commands give their exit statuses, and refuse what makes no sense", async () => {
      const rig = await makeRig(target, SPECS);
      await rig.send(rates(1), named("bad", rates(2, "EUR|x")));
      expect(rig.gateway("retry", "--all", "--feed", "fx")).toMatchObject({
        status: 1,
        json: [{ status: "quarantined" }],
      });
      expect(rig.gateway("discard", "2")).toMatchObject({ status: 0, json: [{ status: "discarded" }] });
      const wrong = [
        "retry",
        "approve 9",
        "skip FX 2009-07-02",
        "rewind FX 2009-02-30 -y",
        "replace 1 -y",
        "rebuild NONE -y",
        "backup data",
      ];
      for (const line of wrong) expect(rig.gateway(...line.split(" ")), line).toMatchObject({ status: 2, stdout: "" });
    });
  },
  ["sqlite"],
);
