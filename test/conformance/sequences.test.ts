import { readFileSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { stamped } from "../support/home.js";
import { describeTargets } from "../support/targets.js";
import { deliveryHome, fates, text } from "./deliveries.js";

const spec = (sequence: string, more = "", mode = "delta") => `entity: EV
mode: ${mode}
key: [ID]
sequence: ${sequence}
due: never
${mode === "delta" ? "deleteWhen: V = 'gone'" : ""}
columns: { ID: integer, V: text }
${more}`;
const NAMED = 'manifest: { name: "ev-{date}-{seq}.csv", full: "full-{date}.csv" }';
const ev = (day: number, number: number, ...rows: string[]) => ({
  [`ev-2026120${day}-${number}.csv`]: text("ID,V", ...rows),
});
const CURRENT = "select id, v from ods.ev order by id";
const VERSIONS = "select id, v, _valid_from, _valid_to from ods.ev_history order by id, _load_id";
const bodyOf = (path: string) =>
  readFileSync(path, "utf8")
    .replace(/\|\w+\n/, "\n")
    .trim()
    .split("\n");

describeTargets("numbered files", (target) => {
  describe("sequence: daily", () => {
    test("a gap holds the later files, those of the next date too", async () => {
      const home = await deliveryHome(target, { ev: spec("daily", NAMED) });
      const first = home.send({ ...ev(1, 1, "1,a"), ...ev(1, 3, "1,c"), ...ev(2, 1, "1,d") });
      expect(fates(first)).toEqual(["loaded", "held date-gap", "held date-gap"]);
      expect(first[1]).toMatchObject({ date: "2026-12-01", sequence: 3 });
      expect(first[1].problems[0].message).toContain("gateway skip EV 2026-12-01#2");
      expect(fates(home.send(ev(1, 2, "1,b", "2,b")))).toEqual(["loaded", "loaded", "loaded"]);
      expect(await home.cells(VERSIONS)).toEqual([
        "1 a 2026-12-01 2026-12-01",
        "1 b 2026-12-01 2026-12-01",
        "1 c 2026-12-01 2026-12-02",
        "1 d 2026-12-02 -",
        "2 b 2026-12-01 -",
      ]);
      expect(fates(home.send({ ...ev(1, 2, "1,b", "2,b"), ...ev(1, 3, "1,other") }))).toEqual([
        "duplicate",
        "quarantined date-passed",
      ]);
      await home.expectSound("EV", VERSIONS);
    });

    test("a skipped number is passed over, and its late file is put in without removing any other", async () => {
      const home = await deliveryHome(target, { ev: spec("daily", NAMED) });
      home.send({ ...ev(1, 1, "1,a"), ...ev(1, 3, "3,c", "1,c") });
      home.ok("skip", "EV", "20261201#5", "--reason", "a slip", "--yes");
      home.ok("unskip", "EV", "20261201#5", "--reason", "a slip", "--yes");
      expect(fates(home.ok("skip", "EV", "20261201#2", "--reason", "lost", "--yes"))).toEqual(["loaded"]);
      expect(home.gateway("unskip", "EV", "20261201#2", "--reason", "x").stderr).toContain("keeps its skip");
      await home.expectSound("EV", VERSIONS);
      const [late] = home.send(ev(1, 2, "1,b", "2,b"));
      expect(fates([late])).toEqual(["quarantined date-passed"]);
      const { stdout } = home.exec(["replace", String(late.id), "--yes"]);
      expect(stdout).toMatch(/#1 +loaded again.*\n.*#2 +loaded .*\n.*#3 +loaded again/);
      expect(await home.cells(CURRENT)).toEqual(["1 c", "2 b", "3 c"]);
      expect(home.ok("files").map(({ status }) => status)).toEqual(["loaded", "loaded", "loaded"]);
    });

    test("a feed is rewound to one file of a date, and retry brings the rest back", async () => {
      const home = await deliveryHome(target, { ev: spec("daily", NAMED) });
      home.send({ ...ev(1, 1, "1,a"), ...ev(1, 2, "1,b"), ...ev(1, 3, "1,gone"), ...ev(2, 1, "2,d") });
      const before = await home.cells(VERSIONS);
      home.ok("rewind", "EV", "20261201#2", "--yes");
      expect(await home.cells(CURRENT)).toEqual(["1 b"]);
      expect(await home.cells("select id, v from imp.ev")).toEqual(["1 b"]);
      home.ok("retry", "--all");
      expect(await home.cells(VERSIONS)).toEqual(before);
    });

    test("a full file deletes absent keys, within maxDeleted", async () => {
      const home = await deliveryHome(target, { ev: spec("daily", NAMED) });
      home.send(ev(1, 1, ...Array.from({ length: 20 }, (_, id) => `${id},a`)));
      const [full] = home.send({ "full-20261202.csv": text("ID,V", "1,a", "2,b") });
      expect(fates([full])).toEqual(["quarantined mass-delete"]);
      expect(home.ok("approve", String(full.id))).toMatchObject([
        { counts: { deleted: 18, updated: 1, unchanged: 1 } },
      ]);
      home.send(ev(2, 1, "3,c"));
      expect(await home.cells(CURRENT)).toEqual(["1 a", "2 b", "3 c"]);
      await home.expectSound("EV", VERSIONS);
    });

    test("changes follow on from the last load that was sent, and load into a gateway with the same spec", async () => {
      const home = await deliveryHome(target, { ev: spec("daily", NAMED) });
      const receiver = await deliveryHome(target, { ev: spec("daily", NAMED) });
      const sendOn = async () => {
        const [{ file }] = home.ok("export", "EV", "--changes", "-o", receiver.path("inbox"));
        const body = bodyOf(file);
        expect(fates(receiver.send())).toEqual(["loaded"]);
        expect(await receiver.cells(CURRENT)).toEqual(await home.cells(CURRENT));
        return body;
      };
      home.send({ ...ev(1, 1, "1,a", "2,a", "3,a"), ...ev(1, 2, "2,gone") });
      expect(await sendOn()).toEqual(["EV|20261201#1|2", "ID|V", "1|a", "3|a"]);
      home.send({ ...ev(1, 3, "3,gone", "4,c"), ...ev(1, 4, "4,gone", "1,d") });
      expect(await sendOn()).toEqual(["EV|20261201#2|2", "ID|V", "1|d", "3|gone"]);
      home.send({ ...ev(1, 5, "5,e"), ...ev(2, 1, "1,f") });
      expect(await sendOn()).toEqual(["EV|20261202#1|2", "ID|V", "1|f", "5|e"]);
      const [{ file }] = home.ok("export", "EV", "--as-of", "20261201#3", "-o", home.path("then.txt"));
      expect(bodyOf(file).slice(2)).toEqual(["1|a", "4|c"]);
    });

    test("a repair within a date sends no row from before it again", async () => {
      const home = await deliveryHome(target, {
        ev: spec("daily", 'manifest: { name: "ev-{date}-{seq}.csv" }', "append"),
      });
      home.write("out/.keep", "");
      const changes = () => bodyOf(home.ok("export", "EV", "--changes", "-o", home.path("out"))[0].file);
      home.send(ev(1, 1, "1,a"));
      changes();
      home.send({ ...ev(1, 2, "2,wrong"), ...ev(1, 3, "3,c") });
      const [corrected] = home.send(ev(1, 2, "2,b"));
      home.ok("replace", String(corrected.id), "--yes");
      home.ok("rewind", "EV", "20261201#2", "--yes");
      expect(changes()).toEqual(["EV|20261201#2|1", "ID|V", "2|b"]);
      const { stdout, stderr } = home.exec(["rewind", "EV", "20261201#1", "--yes"]);
      expect((stdout + stderr).match(/EV-\d+-\d/g)).toEqual(["EV-20261201-2"]);
    });

    test("a file with no rows and no count repeats nothing, however long it is held", async () => {
      const unkeyed = spec("daily", 'manifest: { name: "ev-{date}-{seq}.csv" }', "append").replace("key: [ID]", "");
      const home = await deliveryHome(target, { ev: unkeyed });
      expect(fates(home.send({ ...ev(1, 1), ...ev(1, 4) }))).toEqual(["loaded", "held date-gap"]);
      home.send(ev(1, 2, "2,b"));
      expect(fates(home.send(ev(1, 3, "3,c")))).toEqual(["loaded", "loaded"]);
    });

    test("a key's history names each file of a date", async () => {
      const home = await deliveryHome(target, { ev: spec("daily", NAMED) });
      home.send({ ...ev(1, 1, "1,a"), ...ev(1, 2, "1,b"), ...ev(1, 3, "1,gone"), ...ev(1, 4, "1,d") });
      expect(home.ok("history", "EV", "1").map(({ change, sequence }) => `${change} ${sequence}`)).toEqual([
        "inserted 1",
        "updated 2",
        "deleted 3",
        "inserted 4",
      ]);
    });

    test("a number must be there if the spec has a sequence, and only then", async () => {
      const home = await deliveryHome(target, { ev: spec("none") });
      const [numbered] = home.send({ a: stamped("EV", "20261201#1", ["ID|V", "1|a"]) });
      expect(numbered.problems).toMatchObject([
        { code: "manifest-invalid", message: expect.stringContaining("add sequence") },
      ]);
      home.write("spec/ev.yaml", spec("daily"));
      expect(fates(home.ok("retry", String(numbered.id)))).toEqual(["loaded"]);
      expect(fates(home.send({ b: stamped("EV", "20261202", ["ID|V", "1|b"]) }))).toEqual([
        "quarantined manifest-invalid",
      ]);
    });

    test("files that loaded before the spec had a sequence still rebuild", async () => {
      const home = await deliveryHome(target, { ev: spec("none") });
      home.send({ a: stamped("EV", "20261201", ["ID|V", "1|a"]) });
      home.write("spec/ev.yaml", spec("daily"));
      expect(fates(home.send({ b: stamped("EV", "20261201#1", ["ID|V", "1|b"]) }))).toEqual(["loaded"]);
      await home.expectSound("EV", VERSIONS);
    });

    test("a dependant loads again only if a later file of the parent's date changes what it looked up", async () => {
      const child = `entity: USE
mode: append
due: never
columns: { ID: integer }
lookups: { ev: { entity: EV, on: { ID: ID } } }
derive: { SEEN: { type: text, from: ev.V } }`.replace("USE", "USES");
      const home = await deliveryHome(target, { ev: spec("daily", NAMED), child });
      home.send({ ...ev(1, 1, "1,a", "2,a"), u: stamped("USES", "20261201", ["ID", "1"]) });
      expect(fates(home.send(ev(1, 2, "2,b")))).toEqual(["loaded"]);
      expect(fates(home.send(ev(1, 3, "1,c")))).toEqual(["loaded", "loaded"]);
      expect(await home.cells("select seen from ods.uses")).toEqual(["c"]);
      await home.expectSound("USES", "select id, seen from ods.uses");
    });
  });

  test("a running number goes on from date to date, and one that goes back needs approval", async () => {
    const home = await deliveryHome(target, { ev: spec("running", `${NAMED}\ncalendar: any`) });
    expect(fates(home.send({ ...ev(1, 41, "1,a"), ...ev(3, 43, "1,c") }))).toEqual(["loaded", "held date-gap"]);
    expect(fates(home.send(ev(2, 42, "1,b")))).toEqual(["loaded", "loaded"]);
    expect(fates(home.send({ "full-20261204.csv": text("ID,V", "1,d"), ...ev(4, 45, "1,e") }))).toEqual([
      "loaded",
      "held date-gap",
    ]);
    home.ok("skip", "EV", "20261204#44", "--reason", "lost", "--yes");
    const [again] = home.send(ev(5, 1, "1,f"));
    expect(fates([again])).toEqual(["quarantined date-unexpected"]);
    home.ok("approve", String(again.id));
    expect(fates(home.send(ev(5, 2, "1,g")))).toEqual(["loaded"]);
    await home.expectSound("EV", VERSIONS);
  });

  describe("sequence: any", () => {
    test("a time in the name orders the files", async () => {
      const home = await deliveryHome(target, { ev: spec("any", 'manifest: { name: "ev-{date:yyyyMMddHHmm}.csv" }') });
      const loaded = home.send({
        "ev-202612011430.csv": text("ID,V", "1,b"),
        "ev-202612010000.csv": text("ID,V", "1,a"),
      });
      expect(loaded).toMatchObject([
        { status: "loaded", sequence: 0 },
        { status: "loaded", sequence: 1430 },
      ]);
      expect(await home.cells(CURRENT)).toEqual(["1 b"]);
    });

    test("by arrival, a resend is a duplicate, and the order outlasts a lost control.db", async () => {
      const home = await deliveryHome(target, {
        ev: spec("any", "calendar: any\nmanifest: { name: ev.csv, date: arrival }"),
      });
      const sent = ["a", "a", "b", "a"].flatMap((value) => home.send({ "ev.csv": text("ID,V", `1,${value}`) }));
      expect(sent.map(({ status, sequence }) => `${status} ${sequence}`)).toEqual([
        "loaded 1",
        "duplicate 1",
        "loaded 2",
        "loaded 3",
      ]);
      await home.expectSound("EV", VERSIONS);
      const before = await home.cells(VERSIONS);
      for (const ending of ["", "-wal", "-shm"]) rmSync(home.path(`data/control.db${ending}`), { force: true });
      home.ok("rebuild", "EV", "--yes");
      expect(await home.cells(VERSIONS)).toEqual(before);
    });

    test("by arrival, a file that is approved late does not overwrite a newer one", async () => {
      const home = await deliveryHome(target, { ev: spec("any", "", "snapshot") });
      const file = (...rows: string[]) => ({ ev: stamped("EV", "20261201", ["ID|V", ...rows]) });
      home.send(file("1|a"));
      const [empty] = home.send(file());
      home.send(file("1|c"));
      expect(fates(home.ok("approve", String(empty.id)))).toEqual(["quarantined date-passed"]);
      expect(await home.cells(CURRENT)).toEqual(["1 c"]);
    });
  });
});
