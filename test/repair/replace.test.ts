import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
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
const FIX = named("fix", rates(2, "EUR|5", "USD|3"));
const instead = (files: Sent[], fix: Sent) =>
  files.map((file) => (file[1] === fix[1] && file[2] === fix[2] ? fix : file));
const many = (count: number) => Array.from({ length: count }, (_, i) => `C${i}|1`);

describeTargets("replace", (target) => {
  it("corrects day 2 of five, the bookings derived from it, and lists the stale exports", async () => {
    const rig = await makeRig(target, SPECS);
    const files = days(5, rates, bookings);
    await rig.send(...files);
    for (const n of [1, 3])
      expect(rig.gateway("export", "BOOKING", "--as-of", day(n), "-o", `out${n}.txt`).status).toBe(0);
    expect((await rig.send(FIX)).views).toMatchObject([{ status: "quarantined", problems: [{ code: "date-passed" }] }]);
    const before = await rig.state(...FX_TABLES);

    const asked = rig.exec(["replace", String(rig.idOf("fix"))]);
    expect(asked).toMatchObject({ status: 2, stderr: expect.stringContaining("--yes") });
    expect(asked.stdout).toMatch(/undoes 8 loads of FX, BOOKING[^]*stale[^]*out3\.txt/);
    expect(asked.stdout).not.toContain("out1.txt");
    expect(await rig.state(...FX_TABLES)).toEqual(before);

    const done = rig.gateway("replace", String(rig.idOf("fix")), "--yes", "--reason", "wrong rate");
    expect(done).toMatchObject({ status: 0, stderr: expect.stringContaining("out3.txt") });
    expect(done.json.map(({ file, status }) => `${file} ${status}`)).toEqual([
      "fx2 replaced",
      ...["fix", "b2", "fx3", "b3", "fx4", "b4", "fx5", "b5"].map((file) => `${file} loaded`),
    ]);
    expect((await rig.rows(`select "local" from ods.booking order by id`)).map((row) => row.local)).toEqual([
      410, 500, 430, 440, 450,
    ]);
    expect(await rig.state(...FX_TABLES)).toEqual(await stateAfter(target, SPECS, instead(files, FIX)));
    expect(await rig.rows(`select "file" from ods.gateway_loads where status = 'replaced'`)).toEqual([{ file: "fx2" }]);
    expect(rig.exec(["show", String(rig.idOf("fix"))]).stdout).toMatch(/UTC {2}replace by .+: wrong rate/);
    expect(rig.kept().map((folder) => folder.length)).toEqual([11, 0, 0, 0]);

    await rig.replace("fx2");
    expect(await rig.state(...FX_TABLES)).toEqual(before);
  });

  it("changes nothing if the replacement would not load, or a later file is missing or altered", async () => {
    const rig = await makeRig(target, SPECS);
    await rig.send(...days(3, rates, bookings));
    await rig.send(named("bad", rates(2, "EUR|x")), FIX);
    const before = await rig.state(...FX_TABLES);
    const refused = await rig.replace("bad");
    expect(refused.views).toMatchObject([
      { status: "quarantined", problems: [{ code: "bad-value" }, { code: "date-passed" }] },
    ]);

    const path = rig.archived("b3");
    const bytes = readFileSync(path);
    appendFileSync(path, "9|EUR|1\n");
    await expect(rig.replace("fix")).rejects.toThrow(/b3.*no longer the file that was loaded/);
    rmSync(path);
    await expect(rig.replace("fix")).rejects.toThrow(/b3.*missing/);
    writeFileSync(path, bytes);
    rig.write("spec/booking.yaml", BOOKING.replace("ID: integer", "ID: { type: integer, max: 2 }"));
    await expect(rig.replace("fix")).rejects.toThrow(/b3.*today's spec[^]*bad-value/);
    expect(await rig.state(...FX_TABLES)).toEqual(before);
    expect(await rig.rows("select id from ods.gateway_loads where status <> 'loaded'")).toEqual([]);
  });

  it("keeps approvals, skips, minted ids and other corrections, and takes a late file for a skipped date", async () => {
    const rig = await makeRig(target, SPECS);
    await rig.send(
      rates(1, "EUR|4", ...many(30)),
      rates(2, "EUR|4", ...many(30)),
      rates(3, "EUR|4", "NEW|1"),
      rates(5, "EUR|4", "NEW|2"),
    );
    await rig.decide("approve", "fx3");
    expect((await rig.skip("FX", day(4))).files).toEqual({ fx5: "loaded" });
    await rig.send(...days(5, bookings));
    const ids = await rig.rows("select currency, fx_id from ods.fx order by currency");
    await rig.send(
      named("fix2", rates(2, "ZAR|1", "EUR|5", ...many(30))),
      named("fix3", rates(3, "EUR|6", "NEW|1", "ZAR|1")),
      rates(4, "EUR|7", "NEW|1"),
    );

    expect((await rig.replace("fix2")).notes).toBe("");
    expect(rig.statuses()).toMatchObject({ fx3: "loaded", fx5: "loaded", fix3: "quarantined" });
    expect(await rig.rows("select currency, fx_id from ods.fx order by currency")).toEqual(ids);
    // It deletes fewer rows than the approved file whose place it takes.
    expect((await rig.replace("fix3")).files).toMatchObject({ fx3: "replaced", fix3: "loaded" });
    expect((await rig.replace("fx4")).files).toEqual({ fx4: "loaded", b4: "loaded", fx5: "loaded", b5: "loaded" });
    expect((await rig.rows(`select "local" from ods.booking order by id`)).map((row) => row.local)).toEqual([
      400, 500, 600, 700, 400,
    ]);
  });

  it("asks for an approval before a replacement that deletes too much", async () => {
    const rig = await makeRig(target, SPECS);
    await rig.send(rates(1, ...many(30)), rates(2, ...many(30)));
    await rig.send(FIX);
    expect((await rig.replace("fix")).notes).toContain("gateway approve");
    expect((await rig.decide("approve", "fix")).notes).toContain("gateway replace");
    expect((await rig.replace("fix")).files).toEqual({ fx2: "replaced", fix: "loaded" });
  });

  it.for(["daily", "any"])(
    "when forced, says where things stand if a later file no longer loads (%s)",
    async (calendar) => {
      const rig = await makeRig(target, { fx: FX, booking: `${BOOKING}calendar: ${calendar}\n` });
      await rig.send(...days(3, rates, bookings));
      await rig.send(named("fix", rates(2, "USD|3")));
      const before = await rig.state(...FX_TABLES);
      await expect(rig.replace("fix")).rejects.toThrow(/b2 .* would not load again[^]*no-parent[^]*--force/);
      expect(await rig.state(...FX_TABLES)).toEqual(before);
      const { files, notes } = await rig.repair({ action: "replace", id: rig.idOf("fix"), force: true });
      expect(files).toEqual({ fx2: "replaced", fix: "loaded", fx3: "loaded", b2: "quarantined", b3: "held" });
      expect(notes).toMatch(/BOOKING has not loaded 2009-07-02 again: b2 is quarantined, with 1 later file behind it/);
      expect(await rig.rows("select id from imp.booking")).toEqual([{ id: 1 }]);
      expect((await rig.send(named("again", bookings(2, "USD")))).files).toEqual({ again: "loaded", b3: "loaded" });
    },
  );

  it("when forced, changes nothing if the file that a feed is left at cannot give its import rows", async () => {
    const rig = await makeRig(target, { fx: FX, booking: BOOKING.replace("append", "delta") });
    const again: Sent = ["b2", "BOOKING", 2, ["ID|CURRENCY|AMOUNT", "1|USD|100", "2|USD|5"]];
    await rig.send(...days(3, rates), bookings(1, "USD"), again, bookings(3), named("fix", rates(3, "USD|3")));
    const before = await rig.state(...FX_TABLES);
    const force = () => rig.repair({ action: "replace", id: rig.idOf("fix"), force: true });
    const [path, bytes] = [rig.archived("b2"), readFileSync(rig.archived("b2"))];

    appendFileSync(path, "7|EUR|1\n");
    await expect(force()).rejects.toThrow(/b2 .*no longer the file that was loaded/);
    rmSync(path);
    await expect(force()).rejects.toThrow(/b2 .*is missing/);
    expect(await rig.state(...FX_TABLES)).toEqual(before);
    writeFileSync(path, bytes);
    expect((await force()).files).toMatchObject({ fix: "loaded", b3: "quarantined" });
    expect(await rig.rows("select id from imp.booking order by id")).toEqual([{ id: 1 }, { id: 2 }]);
  });

  it("and loads take columns that have the names which their own SQL uses", async () => {
    const names = ["K", "R", "S", "T", "L", "N", "C0", "C1", "VALUE", "CELLS"];
    const columns = names.map((name) => `${name}: integer`).join(", ");
    const rig = await makeRig(target, {
      w: `entity: W\nmode: snapshot\nkey: [K]\ndue: never\ncolumns: { ${columns} }`,
    });
    const row = (key: number, value: number) => [key, ...names.slice(1).map(() => value)].join("|");
    const file = (n: number, value = n): Sent => [`w${n}`, "W", n, [names.join("|"), row(1, 0), row(2, value)]];
    expect((await rig.send(...days(3, file), named("fix", file(2, 9)))).faults).toBe("");
    expect((await rig.replace("fix")).files).toMatchObject({ fix: "loaded", w3: "loaded" });
    expect(await rig.rows("select r from imp.w order by k")).toEqual([{ r: 0 }, { r: 3 }]);
    expect(rig.gateway("reconcile").status).toBe(0);
  });

  it("changes nothing if a later snapshot would then delete too much, until it is forced", async () => {
    const rig = await makeRig(target, { fx: FX });
    await rig.send(...days(4, (n) => rates(n, ...many(100))));
    await rig.send(named("fix", rates(2, ...many(300))));
    const everything = async () => [await rig.state("ods.fx_history", "imp.fx", "ods.gateway_ids"), rig.statuses()];
    const before = await everything();

    const refused = rig.exec(["replace", "5", "--yes"]);
    expect(refused.stdout).toMatch(/fix \(file 5, 300 rows\)[^]*fx3 \(file 3, 100 rows\)[^]*FX has 100 current rows/);
    expect(refused).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/fx3 .*nothing was changed[^]*mass-delete/),
    });
    expect(await everything()).toEqual(before);

    expect(rig.gateway("replace", "5", "--yes", "--force").status).toBe(1);
    expect(rig.statuses()).toMatchObject({ fix: "loaded", fx3: "quarantined", fx4: "held" });
    expect((await rig.decide("approve", "fx3")).files).toEqual({ fx3: "loaded", fx4: "loaded" });
    expect(rig.gateway("reconcile").json).toMatchObject([{ status: "agrees", loads: 4 }]);
  });

  it("follows dependants through every level, and only those of the source that changed", async () => {
    const sources = "sources: [A, B]\n";
    const total = `entity: TOTAL\nmode: delta\nkey: [ID]\ndue: never\ncolumns: { ID: integer }
lookups: { b: { entity: BOOKING, on: { ID: ID } } }\nderive: { V: { type: decimal, scale: 2, from: b.LOCAL } }\n`;
    const rig = await makeRig(target, { fx: FX + sources, booking: BOOKING + sources, total });
    const from = (source: string, [name, feed, ...rest]: Sent): Sent => [name + source, `${feed}@${source}`, ...rest];
    await rig.send(...["A", "B"].flatMap((source) => days(2, rates, bookings).map((file) => from(source, file))));
    await rig.send(...days(2, (n) => [`t${n}`, "TOTAL", n, ["ID", `${n}`]]));
    await rig.send(from("A", FIX));
    expect((await rig.replace("fixA")).files).toEqual({
      fx2A: "replaced",
      fixA: "loaded",
      b2A: "loaded",
      t2: "loaded",
    });
    expect(await rig.rows("select v from ods.total order by id")).toEqual([{ v: 410 }, { v: 500 }]);
    expect(await rig.rows(`select "local" from ods.booking where id = 2 order by _source`)).toEqual([
      { local: 500 },
      { local: 420 },
    ]);
  });

  it("loads again an earlier file that looked past its own date, against what it saw then", async () => {
    const rig = await makeRig(target, {
      fx: FX,
      booking: BOOKING.replace("CURRENCY } }", "CURRENCY }, asOf: latest }"),
    });
    for (const file of [rates(1), bookings(1), rates(2), rates(3), bookings(2), rates(4), bookings(3)])
      await rig.send(file);
    await rig.send(named("fix", rates(3, "EUR|5")));
    expect(Object.keys((await rig.replace("fix")).files)).toEqual(["fx3", "fix", "b2", "fx4", "b3"]);
    expect(await rig.rows(`select "local" from ods.booking order by id`)).toEqual([
      { local: 410 },
      { local: 500 },
      { local: 440 },
    ]);
  });

  it("takes ranges and earlier first files, and refuses what would leave a gap or double rows", async () => {
    const rig = await makeRig(target, { log: "entity: LOG\nmode: append\ndue: never\ncolumns: { V: text }\n" });
    const log = (name: string, from: number, to = from): Sent => [name, "LOG", `${day(from)}..${day(to)}`, ["V", name]];
    await rig.send(log("3", 3), log("4", 4), log("5", 5), log("6-7", 6, 7));
    await rig.send(log("4-5", 4, 5), log("6", 6), log("7", 7), log("1", 1), log("2", 2));
    expect((await rig.replace("4-5")).files).toEqual({
      4: "replaced",
      5: "replaced",
      "4-5": "loaded",
      "6-7": "loaded",
    });
    await expect(rig.replace("6")).rejects.toThrow("covers only a part of 6-7");
    await expect(rig.replace("7")).rejects.toThrow("waiting for 2009-07-06");
    await expect(rig.replace("1")).rejects.toThrow("would wait for 2009-07-02");
    await rig.replace("2");
    await rig.replace("1");
    expect((await rig.rows("select v from ods.log order by _date")).map(({ v }) => v)).toEqual([
      "1",
      "2",
      "3",
      "4-5",
      "6-7",
    ]);
  });

  it("touches nothing that was not listed, nor another home's loads", async () => {
    const rig = await makeRig(target, SPECS);
    await rig.send(...days(2, rates));
    await rig.send(FIX);
    const request = { action: "replace", id: rig.idOf("fix") } as const;
    const { token } = await rig.preview(request);
    await rig.send(bookings(1), bookings(2));
    await expect(rig.repair(request, token)).rejects.toThrow("since this was listed");
    if (target.name === "sqlite") return;

    const other = await makeRig(target, SPECS, rig.database);
    await other.send(rates(3));
    await expect(rig.replace("fix")).rejects.toThrow(/FX for 2009-07-03.*another home/);
    await other.rewind("FX", 2);
    expect(await rig.rows("select rate from imp.fx order by 1")).toEqual([{ rate: 3 }, { rate: 4.2 }]);
    expect((await rig.replace("fix")).files).toMatchObject({ fix: "loaded", b2: "loaded" });
    expect((await other.decide("retry")).files).toEqual({ fx3: "loaded" });
  });
});
