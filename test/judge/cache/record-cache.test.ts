// Each way in which the same bytes could give another result. `twins` holds every step to a home that has no cache.
import fc from "fast-check";
import { beforeEach, expect, test, vi } from "vitest";
import { DigestSet } from "../../../src/judge/cache/digest-set.js";
import { thresholds } from "../../../src/values/thresholds.js";
import { stamped } from "../../support/home.js";
import { propertyRuns } from "../../support/property.js";
import { describeTargets } from "../../support/targets.js";
import { lowerThresholds } from "../../support/thresholds.js";
import { dateOf, ITEM, twins } from "./twins.js";

const NAMES = "ID|NAME|AMOUNT";
const ROWS = ["1|a|10", "2|b|20", "3|c|30", "4|d|40"];
const FILE = [NAMES, ...ROWS];
const withColumns = (columns: object) => ({ columns: { ...ITEM.columns, ...columns } });

describeTargets("the record cache", (target) => {
  const onSqlite = test.runIf(target.name === "sqlite");
  beforeEach(() => {
    lowerThresholds();
    // Threads come from the build, whose digests are not those of the source.
    thresholds.threadBytes = thresholds.readAheadBytes = Infinity;
  });

  async function afterFirstLoad(settings: object = {}, file = FILE) {
    const feed = await twins(target, settings);
    expect(await feed.send(file)).toMatchObject({ status: "loaded" });
    return feed;
  }

  test("knows a record wherever it has moved, until its version is closed", async () => {
    const { send } = await afterFirstLoad();
    expect(await send([NAMES, "5|e|50", "4|d|40", "2|b|21", "1|a|10"])).toMatchObject({
      counts: { inserted: 1, updated: 1, unchanged: 2, deleted: 1 },
      known: [2],
    });
    expect(await send([...FILE, "5|e|50"])).toMatchObject({ counts: { inserted: 1, updated: 1 }, known: [3] });
    for (let day = 0; day < 7; day++) expect(await send([...FILE, "5|e|50"])).toMatchObject({ known: [5] });
  });

  test("costs a baseline that has no digests one full judging", async () => {
    const { send, execute } = await afterFirstLoad();
    // The first 32 of each row's 48 bytes are the page that earlier versions wrote.
    // Babelfish's SUBSTRING gives text, even of a binary value.
    const first = target.name === "mssql" ? "cast(page as varbinary(128))" : "substr(page, 1, 128)";
    await execute(`update ods.gateway_pack_pages set kind = 0, page = ${first} where kind = 2`);
    expect(await send(FILE)).toMatchObject({ counts: { unchanged: 4 }, known: [0] });
    expect(await send(FILE)).toMatchObject({ counts: { unchanged: 4 }, known: [4] });
  });

  onSqlite("learns a new spelling of the same values", async () => {
    const { send } = await afterFirstLoad();
    const quoted = [NAMES, ...ROWS.map((row) => row.replace(/[a-d]/, '"$&"'))];
    expect(await send(quoted)).toMatchObject({ counts: { unchanged: 4 }, known: [0] });
    expect(await send(quoted)).toMatchObject({ known: [4] });
  });

  onSqlite("pays no heed to a field that the spec does not read", async () => {
    const stampedAt = (time: string) => FILE.map((line, at) => line.replace("|", `|${at === 0 ? "AT" : time}|`));
    const { send } = await afterFirstLoad({ extraColumns: "ignore" }, stampedAt("9:00"));
    expect(await send(stampedAt("10:15"))).toMatchObject({ known: [4] });
  });

  onSqlite("is void under another spec", async () => {
    const { send, writeSpec } = await afterFirstLoad();
    writeSpec(withColumns({ AMOUNT: { type: "integer", max: 35 } }));
    expect(await send(FILE)).toMatchObject({ status: "quarantined", problems: [{ line: 6 }], known: [0] });
    writeSpec({ nulls: ["a"] });
    expect(await send(FILE, dateOf(2))).toMatchObject({ counts: { updated: 1 }, known: [0] });
  });

  onSqlite("is void under another order of names", async () => {
    const { send } = await afterFirstLoad({}, [NAMES, "1|5|7", "2|6|8"]);
    expect(await send(["ID|AMOUNT|NAME", "1|5|7", "2|6|8"])).toMatchObject({ counts: { updated: 2 }, known: [0] });
  });

  onSqlite("tells the same bytes apart under another separator", async () => {
    const { send } = await afterFirstLoad({ columns: { ID: "text", NAME: "text" } }, ["ID|NAME", "1|a,b", "2|c,d"]);
    expect(await send(["ID,NAME", "1|a,b", "2|c,d"])).toMatchObject({
      problems: [{ code: "mass-delete" }],
      known: [0],
    });
  });

  onSqlite("tells the same bytes apart in another encoding", async () => {
    const { sendFiles } = await twins(target, { encoding: "latin1", manifest: { name: "i-{date:yyyyMMdd}.txt" } });
    const body = Buffer.from([...FILE, "5|é|50", ""].join("\n"));
    await sendFiles({ "i-20240101.txt": Buffer.concat([Buffer.from("\ufeff"), body]) });
    expect(
      await sendFiles({ "i-20240102.txt": Buffer.from(`${body}6|\xe9|60\n`.replace("é", "Ã©"), "latin1") }),
    ).toMatchObject({ counts: { inserted: 1, updated: 1 }, known: [4] });
  });

  onSqlite("is off where a bound moves with the file's date", async () => {
    const file = [NAMES, "1|2024-01-01|1", "2|2023-12-31|2"];
    const { send } = await afterFirstLoad(withColumns({ NAME: { type: "date", min: "-1d" } }), file);
    expect(await send(file)).toMatchObject({ status: "quarantined", problems: [{ line: 4 }], known: [] });
  });

  onSqlite("is void from the date on which a column must be there", async () => {
    const { sendFiles } = await twins(target, {
      ...withColumns({ AMOUNT: { type: "integer", required: true, since: dateOf(3) } }),
      format: "json",
      manifest: { name: "i-{date:yyyyMMdd}.json" },
    });
    const file = '{"ID": 1, "NAME": "a"}\n{"ID": 2, "NAME": "b", "AMOUNT": 2}\n';
    await sendFiles({ "i-20240101.json": file });
    expect(await sendFiles({ "i-20240102.json": file })).toMatchObject({ status: "loaded", known: [2] });
    expect(await sendFiles({ "i-20240103.json": file })).toMatchObject({ status: "quarantined", known: [0] });
  });

  onSqlite("is off with a lookup", async () => {
    const lookups = { kind: { entity: "KIND", on: { NAME: "NAME" } } };
    const { send, sendFiles, writeSpec } = await twins(target);
    await send(FILE);
    writeSpec({ entity: "KIND", key: ["NAME"], columns: { NAME: "text" } }, "kind");
    writeSpec({ lookups });
    await sendFiles({ "k2.txt": stamped("KIND", dateOf(2), ["NAME", "a", "b", "c", "d"]) });
    expect(await send(FILE)).toMatchObject({ status: "loaded" });
    await sendFiles({ "k3.txt": stamped("KIND", dateOf(3), ["NAME", "a", "b", "c"]) });
    expect(await send(FILE)).toMatchObject({ problems: [{ code: "no-parent", line: 6 }], known: [] });
  });

  onSqlite("is off where a key's hour may be repeated", async () => {
    const settings = withColumns({ ID: { type: "timestamp", zone: "Europe/London" } });
    const file = [NAMES, "2023-10-29T00:30:00Z|a|1", "2023-10-29T05:30:00Z|b|2"];
    const { send } = await afterFirstLoad(settings, file);
    expect(await send([...file, "2023-10-29T01:30:00Z|a|1"])).toMatchObject({ problems: [{ line: 5 }], known: [] });
  });

  onSqlite("is off for deltas, and for a full file among them", async () => {
    const manifest = { name: "i-{date:yyyyMMdd}.txt", full: "full-{date:yyyyMMdd}.txt" };
    const { sendFiles } = await twins(target, { mode: "delta", manifest });
    for (const name of ["full-20240101.txt", "i-20240102.txt", "full-20240103.txt"])
      expect(await sendFiles({ [name]: `${FILE.join("\n")}\n` })).toMatchObject({ status: "loaded", known: [] });
  });

  onSqlite("warns of a row, and rejects one, every day", async () => {
    const checks = { small: { assert: "AMOUNT < 35", level: "warn" } };
    const { send } = await afterFirstLoad({ checks, maxRejects: 1 }, [...FILE, "5|e|many"]);
    for (let day = 0; day < 6; day++) {
      expect(await send([NAMES, "5|e|many", ...ROWS])).toMatchObject({
        counts: { unchanged: 4, rejected: 1 },
        problems: [{ line: 3 }, { line: 7, level: "warn" }],
        known: [3],
      });
    }
  });

  onSqlite("counts a known record's repeats, however they are spelt", async () => {
    const { send } = await afterFirstLoad();
    expect(await send([NAMES, "02|b|20", ...ROWS, "1|a|10", "1|a|10"])).toMatchObject({
      counts: { unchanged: 4, duplicates: 3 },
      known: [4],
    });
  });

  test("judges every record again where another row contradicts a known one", async () => {
    const { send } = await afterFirstLoad({ maxRejects: 2 });
    expect(await send([...FILE, "2|b|21"])).toMatchObject({
      counts: { unchanged: 3, rejected: 2 },
      problems: [{ line: 4 }, { line: 7 }],
      known: [4, 0],
    });
  });

  onSqlite("lets the last of a key's rows win, known or not", async () => {
    const { send } = await afterFirstLoad({ duplicates: "last" });
    expect(await send([NAMES, "2|b|21", ...ROWS])).toMatchObject({ counts: { updated: 0 }, known: [4, 0] });
    expect(await send([...FILE, "2|b|21"])).toMatchObject({ counts: { updated: 1 }, known: [0] });
  });

  onSqlite("judges every record again where it cannot prove a match", async () => {
    const { send } = await afterFirstLoad();
    vi.spyOn(DigestSet.prototype, "isProved", "get").mockReturnValueOnce(false);
    expect(await send(FILE)).toMatchObject({ counts: { unchanged: 4 }, known: [4, 0] });
  });

  onSqlite("leaves a control total to every row", async () => {
    const manifest = { name: "i-{date:yyyyMMdd}.txt", trailer: "TRL|{count}|{sum:AMOUNT}" };
    const { sendFiles } = await twins(target, { manifest });
    const send = (day: number, total: number) =>
      sendFiles({ [`i-2024010${day}.txt`]: `${FILE.join("\n")}\nTRL|4|${total}\n` });
    await send(1, 100);
    expect(await send(2, 100)).toMatchObject({ status: "loaded", known: [4] });
    expect(await send(3, 0)).toMatchObject({ status: "quarantined" });
  });

  onSqlite("takes a group's values for part of each record", async () => {
    const { sendFiles } = await twins(target, {
      ...withColumns({ BATCH: { type: "text", group: "batch", field: 2 } }),
      records: { groups: { batch: "B|*" } },
      manifest: { name: "i-{date:yyyyMMdd}.txt" },
    });
    const file = (second: string) => `${[NAMES, "B|x", ...ROWS.toSpliced(3, 0, `B|${second}`)].join("\n")}\n`;
    await sendFiles({ "i-20240101.txt": file("y") });
    expect(await sendFiles({ "i-20240102.txt": file("z") })).toMatchObject({ counts: { updated: 1 }, known: [3] });
  });

  onSqlite("follows a record into another part, with another order of columns", async () => {
    const { sendFiles } = await twins(target, {
      maxRejects: 1,
      manifest: { name: "i-{date:yyyyMMdd}-{part}of{parts}.txt" },
    });
    await sendFiles({
      "i-20240101-1of2.txt": `${NAMES}\n1|5|7\n2|b|20\n`,
      "i-20240101-2of2.txt": `${NAMES}\n3|c|30\n4|d|40\n`,
    });
    expect(
      await sendFiles({
        "i-20240102-1of2.txt": `${NAMES}\n4|d|40\n3|c|30\n`,
        "i-20240102-2of2.txt": "ID|AMOUNT|NAME\n2|20|b\n1|5|7\n5|many|e\n",
      }),
    ).toMatchObject({ counts: { updated: 1 }, problems: [{ file: "i-20240102-2of2.txt", line: 4 }], known: [3] });
  });

  test("is void once a row has been deleted by hand", async () => {
    const { send, execute } = await afterFirstLoad();
    await execute("delete from ods.item_history where id = 2");
    expect(await send(FILE)).toMatchObject({ counts: { inserted: 1 }, known: [0] });
    expect(await send(FILE)).toMatchObject({ counts: { unchanged: 4 }, known: [4] });
  });

  test("forgets what a rewind undoes", async () => {
    const { send, repair } = await afterFirstLoad();
    const changed = [...FILE.with(1, "1|a|11"), "5|e|50"];
    await send(changed);
    await repair({ action: "rewind", feed: "ITEM", date: dateOf(1) });
    expect(await send([...FILE, "5|e|50"], dateOf(2))).toMatchObject({ counts: { inserted: 1 }, known: [4] });
    expect(await send(changed)).toMatchObject({ counts: { updated: 1 }, known: [4] });
  });

  test("a replay builds its own, and a new file is not judged by it", async () => {
    const { send, repair, reconcile, execute } = await afterFirstLoad();
    for (let day = 0; day < 2; day++) await send(FILE);
    expect(await repair({ action: "rebuild", entity: "ITEM" })).toMatchObject({ known: [0, 4, 4] });
    // Some refusals apply only to a file that has never loaded.
    expect(await send(FILE)).toMatchObject({ known: [0] });

    await execute("update ods.item_history set amount = 0 where id = 1");
    expect(await reconcile()).toMatchObject({ status: "differs", known: [0, 4, 4] });
  });

  onSqlite("changes nothing for any days of a few rows", async () => {
    const row = fc.tuple(
      fc.constantFrom("1", "2", "3", "03", "4", "5"),
      fc.constantFrom("a|1", "a|1", "a|1", '"a"|1', "b|99", "a|bad"),
    );
    const days = fc.array(fc.array(row, { maxLength: 3 }), { minLength: 6, maxLength: 8 });
    const checks = { small: { assert: "AMOUNT < 50", level: "warn" } };
    let known = 0;
    const property = fc.asyncProperty(days, fc.constantFrom("refuse", "last"), async (extras, duplicates) => {
      const feed = await twins(target, { duplicates, checks, maxRejects: 3 });
      for (const [day, extra] of extras.entries()) {
        const usual = ["1", "2", "3", "4", "6", "7"].filter((_, at) => at !== day).map((id) => `${id}|a|1`);
        const lines = usual.toSpliced(2 * (day % 4), 0, ...extra.map((cells) => cells.join("|")));
        known += (await feed.send([NAMES, ...lines])).known.at(-1)!;
      }
      expect(await feed.reconcile()).toMatchObject({ status: "agrees" });
    });
    await fc.assert(property, { ...propertyRuns(12), endOnFailure: true });
    expect(known).toBeGreaterThan(100);
  });
});
