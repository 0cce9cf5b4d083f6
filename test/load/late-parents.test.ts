// The order in which a parent's and a dependant's files arrive leaves no mark on the tables.
import { copyFileSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { BOOKING, bookings, day, days, FX, makeRig, rates, type Rig, type Sent } from "../repair/support.js";
import { killing, stamped, until } from "../support/home.js";
import { propertyRuns } from "../support/property.js";
import { describeTargets } from "../support/targets.js";
import { lowerThresholds } from "../support/thresholds.js";

const SPECS = { fx: `${FX}calendar: any\n`, booking: BOOKING };
const locals = async (rig: Rig) =>
  (await rig.rows(`select "local" from ods.booking order by id`)).map((row) => row.local);
const loadIds = async (rig: Rig) =>
  (await rig.rows("select _load_id from ods.booking order by id")).map((row) => row._load_id);
const alertsOf = (rig: Rig) => rig.gateway("alerts").json.map(({ text }) => text);

/** Rates for day 1, and bookings for days 1 to 3 that have used them. Only day 3's is in euros. */
async function afterEarlyBookings(...[target, specs = SPECS]: [Parameters<typeof makeRig>[0], typeof SPECS?]) {
  const rig = await makeRig(target, specs);
  await rig.send(rates(1), bookings(1, "USD"), bookings(2, "USD"), bookings(3));
  return rig;
}

describeTargets("a late parent", (target) => {
  it("loads its dependant again from the first load that it changes, with no alert", async () => {
    const rig = await afterEarlyBookings(target);
    const before = await loadIds(rig);
    expect(await rig.send(rates(2))).toMatchObject({ files: { fx2: "loaded", b3: "loaded" }, faults: "" });
    expect(await locals(rig)).toEqual([300, 300, 420]);
    expect((await loadIds(rig)).map((id, at) => id === before[at])).toEqual([true, true, false]);
    expect((await rig.send(rates(3, "EUR|4.2", "USD|3", "CHF|1"))).files).toEqual({ fx3: "loaded" });
    expect(alertsOf(rig)).toEqual([]);
    expect(rig.gateway("reconcile")).toMatchObject({ status: 0 });
  });

  it("raises an alert if that leaves an export stale", async () => {
    const rig = await afterEarlyBookings(target);
    expect(rig.gateway("export", "BOOKING", "-o", "out.txt").status).toBe(0);
    await rig.send(rates(2));
    expect(alertsOf(rig)).toEqual([expect.stringMatching(/BOOKING has loaded again from 2009-07-03.*1 export stale/)]);
  });

  it("leaves a dependant whose files are pruned stale, with one alert, until its remedy is followed", async () => {
    const rig = await afterEarlyBookings(target);
    await rig.send(bookings(4));
    const kept = ["b1", "b2", "b3", "fx1"].map((name) => [rig.archived(name), rig.path(`../${name}`)] as const);
    for (const [archived, copy] of kept) copyFileSync(archived, copy);
    await rig.repair({ action: "prune", before: day(4) });
    await rig.send(rates(2));
    await rig.send(rates(3));
    const stale = () => rig.gateway("status").json.flatMap(({ feed, stale }) => (stale ? feed : []));
    expect([stale(), rig.gateway("status").status]).toEqual([["BOOKING"], 1]);
    expect(alertsOf(rig)).toEqual([expect.stringMatching(/BOOKING is stale from 2009-07-02.*gateway rebuild BOOKING/)]);
    expect(rig.gateway("reconcile", "BOOKING").json[0]).toMatchObject({ findings: [expect.stringContaining("stale")] });

    for (const [archived, copy] of kept) copyFileSync(copy, archived);
    await rig.rebuild("BOOKING");
    expect([stale(), await locals(rig)]).toEqual([[], [300, 300, 430, 430]]);
  });

  it("leaves a dependant as it was, and stale, if a row would now be refused", async () => {
    const rig = await afterEarlyBookings(target);
    expect(await rig.send(rates(2, "USD|3"))).toMatchObject({ files: { fx2: "loaded" }, faults: "" });
    expect(await locals(rig)).toEqual([300, 300, 410]);
    expect(rig.exec(["status"]).stdout).toMatch(/BOOKING .* stale[^]*gateway rebuild BOOKING/);
    await expect(rig.rebuild("BOOKING")).rejects.toThrow(/b3[^]*no-parent[^]*--force/);
  });

  it("never applies a changed spec to loaded rows, but still mends those that loaded under it", async () => {
    const rig = await afterEarlyBookings(target);
    rig.write("spec/booking.yaml", BOOKING.replace("fx.RATE, 2)", "fx.RATE, 2) + 7"));
    await rig.send(bookings(4));
    await rig.send(rates(2));
    expect(await locals(rig)).toEqual([300, 300, 410, 427]);
    expect(alertsOf(rig)).toEqual([expect.stringMatching(/stale from 2009-07-03.*spec has changed.*rebuild BOOKING/)]);
    await rig.rebuild("BOOKING");
    expect([await locals(rig), rig.gateway("status").status]).toEqual([[307, 307, 427, 427], 0]);
  });

  it("never applies a changed spec of the dependant's own dependant", async () => {
    const total = `entity: TOTAL\nmode: append\ndue: never\ncolumns: { ID: integer }
lookups: { b: { entity: BOOKING, on: { ID: ID } } }\nderive: { V: { type: integer, from: ID } }`;
    const rig = await afterEarlyBookings(target, { ...SPECS, total });
    await rig.send(["t3", "TOTAL", 3, ["ID", "3"]]);
    rig.write("spec/total.yaml", total.replace("from: ID", "from: ID + 1"));
    await rig.send(rates(2));
    expect([await rig.rows("select v from ods.total"), await locals(rig)]).toEqual([[{ v: 3 }], [300, 300, 410]]);
    expect(alertsOf(rig)).toEqual([expect.stringContaining("BOOKING is stale")]);
  });

  it("is not put off by a change of deadline or allowance", async () => {
    const rig = await afterEarlyBookings(target);
    rig.write("spec/booking.yaml", `${BOOKING.replace("due: never", 'due: "08:00"')}maxRejects: 3\n`);
    await rig.send(rates(2));
    expect(await locals(rig)).toEqual([300, 300, 420]);
  });

  it("mends the loads after a pruned one, and does not blame loads that never looked it up", async () => {
    const rig = await makeRig(target, { ...SPECS, booking: BOOKING.slice(0, BOOKING.indexOf("lookups:")) });
    await rig.send(bookings(1), bookings(2));
    await rig.repair({ action: "prune", before: day(2) });
    rig.write("spec/booking.yaml", BOOKING);
    await rig.send(rates(1));
    expect(alertsOf(rig)).toEqual([]);

    await rig.send(bookings(3), bookings(4));
    await rig.repair({ action: "prune", before: day(4) });
    await rig.send(rates(2));
    expect(await locals(rig)).toEqual([null, null, 410, 420]);
    expect(alertsOf(rig)).toEqual([expect.stringContaining("BOOKING is stale from 2009-07-03")]);
  });

  it.skipIf(target.name === "sqlite")("in another home is dealt with by the home that keeps the files", async () => {
    const rig = await afterEarlyBookings(target);
    const other = await makeRig(target, SPECS, rig.database);
    await other.send(rates(2));
    expect(alertsOf(other)).toEqual([expect.stringMatching(/stale.*Another home/)]);
    expect((await rig.run()).files).toEqual({ b3: "loaded" });
    expect(await locals(rig)).toEqual([300, 300, 420]);
  });

  it.runIf(target.name === "sqlite")("is dealt with by serve after a kill has come between the two loads", async () => {
    const rig = await afterEarlyBookings(target);
    const late = rig.write("../fx2", stamped("FX", day(2), rates(2)[3]));
    expect(rig.exec(["load", late], { env: killing({ KILL_AT: "replay" }) }).status).toBeNull();
    expect([rig.statuses().fx2, await locals(rig)]).toEqual(["loaded", [300, 300, 410]]);
    rig.write("gateway.yaml", "web: { port: 0 }");
    rig.start(["serve"]);
    await until(async () => (await locals(rig))[2] === 420);
  });

  const DAYS = 4;
  const perDay = <T>(each: fc.Arbitrary<T>) => fc.array(each, { minLength: DAYS, maxLength: DAYS });
  const worlds = fc.record({
    calendar: fc.constantFrom("any", "daily"),
    mode: fc.constantFrom("snapshot", "delta"),
    asOf: fc.constantFrom("", ", asOf: DAY"),
    isLarge: fc.boolean(),
    /** Each day's rate for each of two currencies. The second has none until it is first given one. */
    rates: perDay(fc.tuple(fc.integer({ min: 1, max: 3 }), fc.option(fc.integer({ min: 1, max: 2 }), { freq: 2 }))),
    /** Each day's currency for each of two deals. */
    deals: perDay(fc.tuple(fc.nat(1), fc.nat(1))),
    /** Which feed's next file comes, once the first rates have. */
    order: fc.shuffledSubarray([..."RRRDDDDTTTT"], { minLength: 11 }),
  });

  it("gives the tables of a plain model, and of a rebuild, after each file in any order of arrival", async () => {
    let reloads = 0;
    async function check(world: typeof worlds extends fc.Arbitrary<infer World> ? World : never): Promise<void> {
      if (world.isLarge) lowerThresholds();
      const rig = await makeRig(target, {
        rate: `entity: RATE\nmode: delta\nkey: [CODE]\ncalendar: ${world.calendar}\ndue: never\ncolumns: { CODE: integer, RATE: integer }`,
        deal: `entity: DEAL\nmode: ${world.mode}\nkey: [ID]\ndue: never\ncolumns: { ID: integer, CODE: integer, DAY: date }
lookups: { r: { entity: RATE, on: { CODE: CODE }, missing: warn${world.asOf} } }\nderive: { V: { type: integer, from: r.RATE } }`,
        total: `entity: TOTAL\nmode: append\ndue: never\ncolumns: { ID: integer, N: integer }
lookups: { d: { entity: DEAL, on: { ID: ID } } }\nderive: { V: { type: integer, from: d.V } }`,
      });
      const files: Record<string, Sent[]> = {
        R: days(DAYS, (n) => [
          `r${n}`,
          "RATE",
          n,
          ["CODE|RATE", ...world.rates[n - 1].flatMap((r, code) => (r ? `${code}|${r}` : []))],
        ]),
        D: days(DAYS, (n) => [
          `d${n}`,
          "DEAL",
          n,
          ["ID|CODE|DAY", ...world.deals[n - 1].map((code, id) => `${id}|${code}|${day(n)}`)],
        ]),
        T: days(DAYS, (n) => [`t${n}`, "TOTAL", n, ["ID|N", `0|${n}`, `1|${n}`]]),
      };
      if (world.calendar === "daily") await rig.skip("RATE", `${day(2)}..${day(DAYS)}`);
      const sent = { R: 0, D: 0, T: 0 };
      const valueOn = (n: number, id: number) =>
        world.rates.slice(0, Math.min(n, sent.R)).reduce((rate, given) => given[world.deals[n - 1][id]] ?? rate, null);
      const modelled = (last: number) =>
        [0, 1].flatMap((id) => Array.from({ length: last }, (_, i) => valueOn(i + 1, id)));
      const stored = async (statement: string) => (await rig.rows(statement).catch(() => [])).map(({ v }) => v);

      for (const feed of ["R", ...world.order] as (keyof typeof sent)[]) {
        const { files: told, faults } = await rig.send(files[feed][sent[feed]++]);
        if (feed === "R" && Object.keys(told).length > 1) reloads++;
        expect(faults).toBe("");
        expect(await stored("select v from ods.deal_history order by id, _valid_from")).toEqual(modelled(sent.D));
        expect(await stored("select v from ods.total order by id, n")).toEqual(modelled(Math.min(sent.D, sent.T)));
      }
      const tables = ["ods.deal_history", "imp.deal", "ods.total", "imp.total"];
      const before = await rig.state(...tables);
      await rig.rebuild("RATE");
      expect(await rig.state(...tables)).toEqual(before);
    }
    await fc.assert(fc.asyncProperty(worlds, check), {
      ...propertyRuns(target.name === "sqlite" ? 10 : 4),
      endOnFailure: true,
    });
    expect(reloads).toBeGreaterThan(0);
  });
});
