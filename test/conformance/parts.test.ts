import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { killing } from "../support/home.js";
import { describeTargets } from "../support/targets.js";
import { deliveryHome, fates, text } from "./deliveries.js";

const spec = (manifest: string, more = "") => `entity: ITEM
mode: snapshot
key: [ID]
due: never
columns: { ID: integer, V: text }
manifest: { ${manifest} }
${more}`;
const COUNTED = spec('name: "item-{date}-{part}of{parts}*.csv"');
const SPARK = spec('name: "dt={date:yyyy-MM-dd}/part-{part}*.csv", done: _SUCCESS');
const rows = (...lines: string[]) => text("ID,V", ...lines);
const of3 = (part: number, ...lines: string[]) => ({ [`item-20261201-${part}of3.csv`]: rows(...lines) });
const spark = (part: number, ...lines: string[]) => ({ [`dt=2026-12-01/part-0000${part}.csv`]: rows(...lines) });
const SUCCESS = { "dt=2026-12-01/_SUCCESS": "" };
const CURRENT = "select id, v from ods.item order by id";
const VERSIONS = "select id, v, _line, _valid_from, _valid_to from ods.item_history order by id, _valid_from";
const sum = (kind: string, content: string | Uint8Array) => createHash(kind).update(content).digest("hex");

describeTargets("deliveries of several files", (target) => {
  describe("parts that state their number", () => {
    test("they stay arriving until all have come, and then load as one", async () => {
      const home = await deliveryHome(target, { item: COUNTED });
      const early = home.send({ ...of3(3, "3,c"), ...of3(1, "1,a") });
      expect(early).toMatchObject(Array(2).fill({ status: "arriving", reason: "It waits for part 2 of 3." }));
      const loaded = home.send({ "item-20261201-2of3.csv": text("V;ID", '"b;b";2', "", "d;4") });
      expect(loaded).toMatchObject([{ status: "loaded", counts: { received: 4, inserted: 4 } }]);
      expect(await home.cells(CURRENT)).toEqual(["1 a", "2 b;b", "3 c", "4 d"]);
      expect(home.ok("history", "ITEM", "4")).toMatchObject([{ file: "item-20261201-2of3.csv", line: 4 }]);
      expect([home.list("inbox"), home.list("data/held"), home.list("archive").length]).toEqual([[], [], 3]);
      await home.expectSound("ITEM", VERSIONS);
    });

    test("a bad part is named, changes no table, and can be sent again alone", async () => {
      const home = await deliveryHome(target, { item: COUNTED });
      const [bad] = home.send({ ...of3(1, "1,a"), ...of3(2, "2,b", "x,b"), ...of3(3, "3,c") });
      expect(bad.problems).toMatchObject([{ code: "bad-value", file: "item-20261201-2of3.csv", line: 3 }]);
      expect(home.exec(["show", String(bad.id)]).stdout).toContain("item-20261201-2of3.csv, line 3, ID");
      expect(await home.cells(CURRENT)).toEqual([]);
      expect(fates(home.send(of3(2, "2,b")))).toEqual(["loaded"]);
      expect(await home.cells(CURRENT)).toEqual(["1 a", "2 b", "3 c"]);
      expect(home.list("quarantine")).toEqual([]);
    });

    test("a key is judged across the parts", async () => {
      const home = await deliveryHome(target, { item: COUNTED });
      const [{ problems }] = home.send({ ...of3(1, "1,a"), ...of3(2, "2,b"), ...of3(3, "3,c", "1,z") });
      expect(problems).toMatchObject([
        {
          code: "duplicate-key",
          file: "item-20261201-1of3.csv",
          line: 2,
          message: expect.stringContaining("line 3 of item-20261201-3of3.csv"),
        },
        { code: "duplicate-key", file: "item-20261201-3of3.csv", line: 3 },
      ]);
    });

    test("a doubled part is named, whether by its number or by its rows", async () => {
      const home = await deliveryHome(target, { item: COUNTED });
      const copy = { "item-20261201-2of3 (1).csv": rows("2,b") };
      const [doubled] = home.send({ ...of3(1, "1,a"), ...of3(2, "2,b"), ...copy, ...of3(3, "2,b") });
      expect(doubled.problems).toMatchObject([
        { code: "manifest-invalid", message: expect.stringContaining("Part 2 came twice") },
      ]);
      rmSync(home.path(home.list("quarantine").find((path) => path.includes("(1)"))!));
      const [alike] = home.ok("retry", String(doubled.id));
      expect(alike.problems).toMatchObject([{ code: "repeat-body", file: "item-20261201-3of3.csv" }]);
      expect(await home.cells(CURRENT)).toEqual([]);
    });

    test("a part that was set aside before its spec had parts never replaces the whole delivery", async () => {
      const home = await deliveryHome(target, { item: spec('name: "item-{date}-*.csv"') });
      const [, second] = home.send({ ...of3(1, "1,a"), ...of3(2, "2,b") });
      home.write("spec/item.yaml", COUNTED);
      expect(home.gateway("replace", String(second.id), "--yes").stderr).toContain(`gateway retry ${second.id}`);
      expect(await home.cells(CURRENT)).toEqual(["1 a"]);
    });

    test("load and check take them together, and load takes them one at a time too", async () => {
      const home = await deliveryHome(target, { item: COUNTED });
      const paths = Object.entries({ ...of3(1, "1,a"), ...of3(2, "2,b"), ...of3(3, "3,c") }).map(([name, content]) =>
        home.write(`sent/${name}`, content),
      );
      expect(home.ok("check", ...paths)).toMatchObject([{ status: "valid", counts: { received: 3 } }]);
      expect(home.ok("check", paths[0]!)[0].problems[0].message).toContain("parts 2, 3 of 3");
      expect(home.ok("load", paths[2]!)).toMatchObject([{ status: "held", reason: "It waits for parts 1, 2 of 3." }]);
      expect(fates(home.ok("load", paths[0]!, paths[1]!))).toEqual(["loaded"]);
      expect(fates(home.ok("load", home.path("sent")))).toEqual(["duplicate"]);
    });

    test("rejected rows come back from every part, under one row of names", async () => {
      const home = await deliveryHome(target, {
        item: `${COUNTED}maxRejects: 2\nchecks: { ok: { assert: "V <> 'no'" } }`,
      });
      const [{ id }] = home.send({
        ...of3(1, "1,no"),
        ...of3(2, "2,b", "5,e"),
        "item-20261201-3of3.csv": text("V,ID", "no,3", "d,4"),
      });
      home.ok("rejects", String(id), "-o", home.path("rejects.csv"));
      expect(readFileSync(home.path("rejects.csv"), "utf8")).toBe(rows("1,no", "3,no"));
      await home.expectSound("ITEM", VERSIONS);
    });
  });

  describe("a folder of parts with a marker", () => {
    test("it waits for the marker, and then for stall", async () => {
      const home = await deliveryHome(target, { item: SPARK }, "1h");
      expect(home.send({ ...spark(0, "1,a"), ...spark(4, "2,b") })[0].reason).toContain(
        "the marker dt=2026-12-01/_SUCCESS",
      );
      expect(fates(home.send(SUCCESS))).toEqual(Array(3).fill("arriving"));
      home.setStall("0s");
      expect(home.send()).toMatchObject([{ status: "loaded", date: "2026-12-01", counts: { received: 2 } }]);
      expect(home.list("inbox")).toEqual([]);
    });

    test("a kill just after the parts are joined leaves no marker and no folder behind", async () => {
      const home = await deliveryHome(target, { item: SPARK });
      const later = { "dt=2026-12-02/part-0.csv": rows("1,b"), "dt=2026-12-02/_SUCCESS": "" };
      for (const [name, content] of Object.entries({ ...spark(0, "1,a"), ...SUCCESS, ...later }))
        home.write(`inbox/${name}`, content);
      expect(home.exec(["run"], { env: killing({ KILL_AT: "part-0.csv.files" }) }).status).toBeNull();
      expect(fates(home.send())).toEqual(["loaded", "loaded"]);
      expect([readdirSync(home.path("inbox")), home.list("data/held")]).toEqual([[], []]);
    });

    test("a marker that comes first waits for its parts", async () => {
      const home = await deliveryHome(target, { item: SPARK });
      expect(fates(home.send(SUCCESS))).toEqual(["arriving"]);
      expect(fates(home.send(spark(0, "1,a")))).toEqual(["loaded"]);
    });

    test.each([{}, SUCCESS])("a later part is date-passed, and replace adds it to the others", async (marker) => {
      const home = await deliveryHome(target, { item: SPARK });
      home.send({ ...spark(0, "1,a"), ...spark(2, "3,c"), ...SUCCESS });
      const [late] = home.send({ ...spark(1, "2,b"), ...marker });
      expect(fates([late])).toEqual(["quarantined date-passed"]);
      home.ok("replace", String(late.id), "--yes");
      expect(await home.cells(CURRENT)).toEqual(["1 a", "2 b", "3 c"]);
      await home.expectSound("ITEM", VERSIONS);
      for (const ending of ["", "-wal", "-shm"]) rmSync(home.path(`data/control.db${ending}`), { force: true });
      home.ok("rebuild", "ITEM", "--yes");
      expect(await home.cells(CURRENT)).toEqual(["1 a", "2 b", "3 c"]);
    });

    test("replacing one late part leaves a still later one waiting", async () => {
      const home = await deliveryHome(target, { item: SPARK });
      home.send({ ...spark(0, "1,a"), ...SUCCESS });
      const [late] = home.send(spark(1, "2,b"));
      const [later] = home.send(spark(2, "3,c"));
      home.ok("replace", String(late.id), "--yes");
      expect(home.ok("files", "--status", "quarantined")).toMatchObject([{ id: later.id }]);
      home.ok("replace", String(later.id), "--yes");
      expect(await home.cells(CURRENT)).toEqual(["1 a", "2 b", "3 c"]);
    });

    test("a part of a full file takes neither the parts nor the marker of that date's delta", async () => {
      const names = 'name: "delta-{date}-{part}.csv", full: "full-{date}-{part}.csv", done: "{date}.ok"';
      const home = await deliveryHome(target, { item: spec(names).replace("snapshot", "delta") });
      const marker = { "20261201.ok": "" };
      home.send({ "delta-20261201-1.csv": rows("x,a"), "delta-20261201-2.csv": rows("9,z"), ...marker });
      expect(fates(home.send({ "full-20261201-1.csv": rows("1,a") }))).toEqual(["arriving"]);
      expect(fates(home.send({ "full-20261201-2.csv": rows("2,b"), ...marker }))).toEqual(["loaded"]);
      expect(await home.cells(CURRENT)).toEqual(["1 a", "2 b"]);
    });

    test("a whole new set, in fewer parts, keeps none of the old ones", async () => {
      const home = await deliveryHome(target, { item: SPARK });
      home.send({ ...spark(0, "x,a"), ...spark(1, "2,b"), ...spark(2, "9,old"), ...SUCCESS });
      expect(fates(home.send({ ...spark(0, "1,a"), ...spark(1, "2,b"), ...SUCCESS }))).toEqual(["loaded"]);
      expect(await home.cells(CURRENT)).toEqual(["1 a", "2 b"]);
    });

    test("a manifest line in the marker gives the count of all the parts", async () => {
      const home = await deliveryHome(target, { item: SPARK });
      const marker = { "dt=2026-12-01/_SUCCESS": "ITEM|20261201|3|\n" };
      expect(fates(home.send({ ...spark(0, "1,a"), ...spark(2, "3,c"), ...marker }))).toEqual([
        "quarantined count-mismatch",
      ]);
      expect(fates(home.send(spark(1, "2,b")))).toEqual(["loaded"]);
    });

    test("prune deletes the whole folder", async () => {
      const home = await deliveryHome(target, { item: SPARK });
      home.send({
        ...spark(0, "1,a"),
        ...SUCCESS,
        "dt=2026-12-02/part-0.csv": rows("1,b"),
        "dt=2026-12-02/_SUCCESS": "",
      });
      home.ok("prune", "--before", "2026-12-03", "--yes");
      expect(home.list("archive").map((path) => path.split(".files/")[1])).toEqual([
        "dt=2026-12-02/_SUCCESS",
        "dt=2026-12-02/part-0.csv",
      ]);
    });
  });

  describe("a checksum or a marker beside one file", () => {
    const SUMMED = spec('name: "item-{date}.csv", checksum: "{name}.sum"', "hash: required");
    const body = rows("1,a");

    test.each([
      ["bare", `${sum("md5", body).toUpperCase()}`],
      ["as sha1sum writes it", `${sum("sha1", body)}  item-20261201.csv\n`],
      ["among others", `${sum("sha256", "")} *other.csv\r\n${sum("sha256", body)} *out/ITEM-20261201.csv\r\n`],
      ["tagged", `SHA256 (item-20261201.csv) = ${sum("sha256", body)}\n`],
    ])("a checksum, %s, proves the file without a wait", async (_, stated) => {
      const home = await deliveryHome(target, { item: SUMMED }, "1h");
      expect(home.send({ "item-20261201.csv": body })[0].reason).toContain("item-20261201.csv.sum");
      expect(fates(home.send({ "item-20261201.csv.sum": stated }))).toEqual(["loaded"]);
      await home.expectSound("ITEM", VERSIONS);
    });

    test("it is of the file as sent, and a wrong or missing one loads nothing", async () => {
      const home = await deliveryHome(target, { item: SUMMED });
      const packed = gzipSync(body);
      const send = (of: string | Uint8Array) =>
        home.send({ "item-20261201.csv.gz": packed, "item-20261201.csv.gz.sum": sum("md5", of) });
      expect(fates(home.send({ "item-20261201.csv": body }))).toEqual(["quarantined manifest-missing"]);
      expect(fates(send("other"))).toEqual(["quarantined hash-mismatch"]);
      expect(fates(send(packed))).toEqual(["loaded"]);
      expect(home.list("quarantine")).toEqual([]);
    });

    test("a marker ends the wait, for every file that it stands for", async () => {
      const marked = (entity: string) =>
        spec(`name: "${entity}-{date}.csv", done: "{date:yyyy-MM-dd}.ok"`).replace("ITEM", entity);
      const home = await deliveryHome(target, { a: marked("ITEM"), b: marked("PART") }, "1h");
      expect(fates(home.send({ "item-20261201.csv": body, "part-20261201.csv": body }))).toEqual([
        "arriving",
        "arriving",
      ]);
      expect(fates(home.send({ "2026-12-01.ok": "" }))).toEqual(["loaded", "loaded"]);
      expect([home.list("inbox"), home.list("data/held")]).toEqual([[], []]);
    });
  });
});
