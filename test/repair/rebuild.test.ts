import { copyFileSync, rmSync } from "node:fs";
import { expect, it } from "vitest";
import { backup } from "../../src/operations/repairs/decisions.js";
import { describeTargets } from "../support/targets.js";
import {
  BOOKING,
  bookings,
  BY,
  day,
  days,
  FX,
  FX_TABLES,
  makeRig,
  named,
  rates,
  stateAfter,
  type Rig,
} from "./support.js";

const SPECS = { fx: FX, booking: BOOKING };
const FILES = days(3, rates, bookings);

describeTargets("a changed spec", (target) => {
  it("applies by itself where that is safe, opens no false versions, and can be rewound past", async () => {
    // Babelfish cannot widen a text key.
    const narrow = target.name === "mssql" ? FX : FX.replace("CURRENCY: text", "CURRENCY: { type: text, length: 3 }");
    const rig = await makeRig(target, { fx: narrow });
    await rig.send(rates(1, "EUR|4.5", "USD|3"));
    const changes = [
      (spec: string) => `${spec}  NOTE: { type: text, length: 5, since: 2010-01-01 }\n`,
      (spec: string) => spec.replace("length: 3", "length: 30").replace("length: 5", "length: 50"),
      (spec: string) => spec.replace("scale: 4", "scale: 6, precision: 30"),
      (spec: string) => spec.replace("precision: 30", "precision: 30, min: 0"),
    ];
    let spec = narrow;
    for (const [i, change] of changes.entries()) {
      rig.write("spec/fx.yaml", (spec = change(spec)));
      expect((await rig.send(rates(i + 2, "EUR|4.50", "USD|3"))).views).toMatchObject([{ counts: { unchanged: 2 } }]);
    }
    expect(await rig.rows("select count(*) as n from ods.fx_history")).toEqual([{ n: 2 }]);
    expect((await rig.rewind("FX", 1)).faults).toBe("");
    expect(await rig.rows("select rate, note from imp.fx where currency = 'EUR'")).toEqual([{ rate: 4.5, note: null }]);
    expect((await rig.decide("retry")).views.map(({ counts }) => counts!.unchanged)).toEqual([2, 2, 2, 2]);
  });

  it.for([
    ["key", "key: [CURRENCY]", "key: [CURRENCY, RATE]", 2],
    ["mode", "snapshot\nkey: [CURRENCY]\nid: FX_ID", "append", 8],
    ["type", "{ type: decimal, scale: 4 }", "text", 2],
    ["width", "scale: 4", "scale: 1", 2],
    ["columns", "  RATE: { type: decimal, scale: 4 }\n", "extraColumns: ignore\n", 2],
  ] as const)("waits for a rebuild after a change of %s", async ([, from, to, rows]) => {
    const rig = await makeRig(target, { fx: FX });
    await rig.send(...days(3, rates));
    rig.write("spec/fx.yaml", FX.replace(from, to));
    expect(await rig.send(rates(4))).toMatchObject({
      files: { fx4: "held" },
      faults: expect.stringContaining("gateway rebuild FX"),
    });
    expect(Object.values((await rig.rebuild("fx")).files)).toEqual(Array(4).fill("loaded"));
    expect(await rig.rows("select count(*) as n from ods.fx")).toEqual([{ n: rows }]);
    expect(await rig.rows("select count(*) as n from imp.fx")).toEqual([{ n: 2 }]);
  });

  it("is refused, with nothing changed, while the archive cannot load under it", async () => {
    const rig = await makeRig(target, { fx: FX });
    await rig.send(...days(2, rates));
    const before = await rig.state("ods.fx_history");
    rig.write("spec/fx.yaml", FX.replace("{ type: decimal, scale: 4 }", "integer"));
    await expect(rig.rebuild("FX")).rejects.toThrow(/fx1.*today's spec[^]*bad-value/);
    rig.write("spec/fx.yaml", `${FX}sources: [A]\n`);
    await expect(rig.rebuild("FX")).rejects.toThrow(/unknown-source[^]*rewind/);
    expect(await rig.state("ods.fx_history")).toEqual(before);
    await rig.rewind("FX", "2009-06-30");
    expect((await rig.send(["a", "FX@A", 3, ["CURRENCY|RATE", "EUR|4"]])).files).toEqual({ a: "loaded" });
  });
});

describeTargets("rebuild", (target) => {
  it("mends tables that were dropped or changed by hand, and derives dependants afresh", async () => {
    const rig = await makeRig(target, SPECS);
    await rig.send(...FILES);
    await rig.send(named("too early", ["", "FX", "2009-06-30", ["CURRENCY|RATE", "EUR|1"]]));
    const before = await rig.state(...FX_TABLES);
    await rig.byHand("ods", "delete from ods.fx_history where currency = 'USD'");
    await expect(rig.rewind("FX", 1)).rejects.toThrow("gateway rebuild FX");
    for (const [area, ...statements] of [
      ["ods", "update ods.fx_history set rate = 1"],
      ["ods", "drop view ods.fx"],
      ["ods", "drop view ods.fx", "drop table ods.fx_history", "drop table ods.booking"],
      ["imp", "alter table imp.fx drop column rate"],
    ] as const) {
      await rig.byHand(area, ...statements);
      expect((await rig.rebuild("FX")).faults).toBe("");
      expect(await rig.state(...FX_TABLES)).toEqual(before);
    }
    rig.write("spec/fx.yaml", FX.replace("scale: 4 }", 'scale: 4, map: { "4.2": "5" } }'));
    await rig.rebuild("FX");
    expect(await rig.rows(`select "local" from ods.booking where id = 2`)).toEqual([{ local: 500 }]);
  });

  const COPY_OF_CLOSED =
    "select currency, rate, _load_id, 99, _valid_from, _valid_to from ods.fx_history where rate = 4.1";
  it.for([
    ["closed", `update ods.fx_history set _valid_to = '${day(9)}' where _valid_from = '${day(2)}'`],
    [
      "copied",
      `insert into ods.fx_history (currency, rate, _load_id, _line, _valid_from, _valid_to) ${COPY_OF_CLOSED}`,
    ],
  ])("is what a rewind asks for, changing nothing, if a version was %s by hand", async ([, statement]) => {
    const rig = await makeRig(target, { fx: FX });
    await rig.send(...days(2, rates));
    await rig.byHand("ods", statement);
    const before = await rig.state("ods.fx_history", "imp.fx");
    await expect(rig.rewind("FX", 1)).rejects.toThrow("gateway rebuild FX");
    expect(await rig.state("ods.fx_history", "imp.fx")).toEqual(before);
    await rig.rebuild("FX");
    expect((await rig.rewind("FX", 1)).faults).toBe("");
    expect(await rig.rows("select max(rate) as rate from ods.fx_history")).toEqual([{ rate: 4.1 }]);
  });

  it("keeps a view that someone has built on the tables", async () => {
    const rig = await makeRig(target, { fx: FX });
    await rig.send(...days(2, rates));
    await rig.byHand("ods", "create view ods.mart as select rate from ods.fx");
    await rig.rebuild("FX");
    expect(await rig.rows("select max(rate) as rate from ods.mart")).toEqual([{ rate: 4.2 }]);
  });
});

/** As docs/repairs.md says. With null, the databases are just deleted. */
function restore(rig: Rig, folder: string | null, ...names: string[]): void {
  for (const name of names) {
    for (const ending of ["", "-wal", "-shm"]) rmSync(rig.path("data", name + ending), { force: true });
    if (folder) copyFileSync(`${folder}/${name}`, rig.path("data", name));
  }
}

describeTargets(
  "a restored database",
  (target) => {
    /** A backup after day 2. Then day 2 is corrected, day 3 loads, day 4 is skipped and day 5 loads. */
    async function story() {
      const rig = await makeRig(target, SPECS);
      const folder = rig.path("../backup");
      await rig.send(...days(2, rates, bookings));
      await backup(rig.open(), folder, BY);
      await rig.send(named("fix", rates(2, "EUR|5", "USD|3")), rates(3), bookings(3));
      await rig.replace("fix");
      await rig.skip(null, day(4));
      await rig.send(rates(5), bookings(5));
      return { rig, folder, before: await rig.state(...FX_TABLES) };
    }

    it.for(["older", "deleted"])("takes no file until rebuild has brought it up to date (%s)", async (how) => {
      const { rig, folder, before } = await story();
      restore(rig, how === "older" ? folder : null, "ods.db", "import.db");
      expect(await rig.send(bookings(6))).toMatchObject({
        files: { b6: "held" },
        faults: expect.stringContaining("gateway rebuild"),
      });
      await expect(rig.repair({ action: "prune", before: day(9) })).rejects.toThrow("gateway rebuild");
      // Its parent is behind too, so that comes first.
      expect((await rig.rebuild("BOOKING")).faults).toBe("");
      expect(await rig.state(...FX_TABLES)).toEqual(before);
      expect((await rig.send(rates(6))).files).toEqual({ fx6: "loaded", b6: "loaded" });
    });

    it("catches up although the oldest files have been pruned", async () => {
      const { rig, folder, before } = await story();
      await rig.repair({ action: "prune", before: day(2) });
      restore(rig, folder, "ods.db", "import.db");
      expect(Object.keys((await rig.rebuild("FX")).files)).toEqual(["fix", "b2", "fx3", "b3", "fx5", "b5"]);
      expect(await rig.state(...FX_TABLES)).toEqual(before);
    });

    it("takes back a pruned file, and no stray copy", async () => {
      const rig = await makeRig(target, { fx: FX });
      await rig.send(...days(3, rates), named("bad", rates(4, "EUR|x")));
      const first = rig.archived("fx1");
      copyFileSync(first, rig.path("../kept"));
      copyFileSync(rig.archived("fx3"), `${rig.archived("fx3")}.bak`);
      copyFileSync(rig.path("quarantine/4-bad"), rig.path("quarantine/4-bad~"));
      await rig.rewind("FX", 2);
      await rig.repair({ action: "prune", before: day(2) });
      copyFileSync(rig.path("../kept"), first);
      expect((await rig.rebuild("FX")).files).toEqual({ fx1: "loaded", fx2: "loaded" });
    });

    it.for(["replace", "rewind"])("is noticed when all that it lacks is a %s", async (action) => {
      const rig = await makeRig(target, { fx: FX });
      await rig.send(...days(3, rates));
      await rig.send(named("fix", rates(2, "EUR|5")));
      await backup(rig.open(), rig.path("../backup"), BY);
      await (action === "replace" ? rig.replace("fix") : rig.rewind("FX", 2));
      const before = await rig.state("ods.fx_history", "imp.fx");
      restore(rig, rig.path("../backup"), "ods.db", "import.db");
      expect((await rig.send(rates(9))).faults).toContain("gateway rebuild FX");
      await rig.rebuild("FX");
      expect(await rig.state("ods.fx_history", "imp.fx")).toEqual(before);
    });

    // Through commands, since this process would keep the old control.db open.
    it.for([
      { names: ["control.db", "ods.db", "import.db"], isLost: false },
      { names: ["control.db", "ods.db", "import.db"], isLost: true },
      { names: ["control.db"], isLost: true },
    ])("finds in the folders the files that the home's own records lack (%j)", async ({ names, isLost }) => {
      const rig = await makeRig(target, SPECS);
      const fix = named("fix", rates(2, "EUR|5", "USD|3"));
      const drop = (...files: typeof FILES) =>
        files.forEach(([name, feed, n, lines]) => rig.drop(name, feed, day(n as number), lines));
      drop(...days(2, rates, bookings), rates(4));
      rig.gateway("run");
      expect(rig.gateway("backup", "../backup").json).toHaveLength(3);
      drop(fix, rates(3), bookings(3), bookings(6), named("bad", rates(5, "EUR|x")));
      const { id } = rig.gateway("run").json.find(({ file }) => file === "fix");
      rig.gateway("replace", String(id), "--yes");

      restore(rig, isLost ? null : rig.path("../backup"), ...names);
      expect(rig.gateway("rebuild", "FX", "--yes").status).toBe(1);
      const files = [rates(1), fix, rates(3), rates(4), ...days(3, bookings)];
      expect(await rig.state(...FX_TABLES)).toEqual(await stateAfter(target, SPECS, files));
      expect(rig.statuses()).toMatchObject({ fix: "loaded", b6: "held", bad: "quarantined" });
      expect(rig.kept().map((folder) => folder.length)).toEqual([8, 1, 1, 0]);
    });
  },
  ["sqlite"],
);
