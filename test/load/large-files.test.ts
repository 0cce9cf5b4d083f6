// Files large enough for threads, spools on disk, several partitions and a packed baseline.
import sql from "sql-template-tag";
import { expect, test } from "vitest";
import { MIGRATIONS } from "../../src/warehouse/migrations.js";
import { connect } from "../../src/db/connect.js";
import { WORDS } from "../../src/values/fingerprint.js";
import { openBaseline } from "../../src/warehouse/baseline.js";
import { lastLoad } from "../../src/warehouse/loads.js";
import { readShape } from "../../src/warehouse/shape.js";
import { makeHome } from "../support/home.js";
import { describeTargets } from "../support/targets.js";

const spec = (mode: string) => `entity: ITEM
mode: ${mode}
key: [CODE]
maxRejects: 10
columns: { CODE: text, AMOUNT: integer, NOTE: text }
`;
const ROWS = 24_000;
/** This makes a file large enough for threads. The baseline goes by rows alone. */
const NOTE = "é".repeat(180);
const lineWith =
  (note: string) =>
  ([id, amount]: [number, number]) =>
    `K${id}|${amount}|${note}`;
const lineOf = lineWith(NOTE);
const dateOf = (day: number) => `2024-01-${String(day).padStart(2, "0")}`;
const range = (from: number, to: number) => Array.from({ length: to - from }, (_, i) => from + i);

describeTargets("large files", (target) => {
  async function feed(mode: string, note = NOTE) {
    const home = makeHome({ "spec/item.yaml": spec(mode) });
    const { yaml, config } = await target.fresh(home.dir);
    home.write("gateway.yaml", yaml);
    let stored = new Map<number, number>();
    const after: (typeof stored)[] = [];
    let day = 0;

    /** Loads these rows and some more lines, and holds the counts and tables equal to a plain model's. */
    function load(
      rows: Map<number, number>,
      more: { lines: string[]; rejectedIds: number[]; duplicates: number } | null = null,
    ) {
      const gone =
        mode === "snapshot" ? [...stored.keys()].filter((id) => !rows.has(id) && !more?.rejectedIds.includes(id)) : [];
      const inserted = [...rows.keys()].filter((id) => !stored.has(id)).length;
      const unchanged = [...rows].filter(([id, amount]) => stored.get(id) === amount).length;
      const lines = [...[...rows].map(lineWith(note)), ...(more?.lines ?? [])];
      home.drop("item.txt", "ITEM", dateOf(++day), ["CODE|AMOUNT|NOTE", ...lines]);
      const result = home.gateway("run").json.find(({ status }) => status === "loaded");
      const duplicates = more?.duplicates ?? 0;
      expect(result.counts, `day ${day}`).toEqual({
        ...{ received: lines.length, inserted, unchanged, updated: rows.size - inserted - unchanged },
        ...{ duplicates, rejected: lines.length - rows.size - duplicates, deleted: gone.length },
      });
      for (const id of gone) stored.delete(id);
      for (const [id, amount] of rows) stored.set(id, amount);
      after[day] = new Map(stored);
      const totals = (of: Map<number, number>) => ({ n: of.size, total: [...of.values()].reduce((a, b) => a + b) });
      const select = (place: number, table: string) =>
        `select ${place} as place, count(*) as n, sum(amount) as total from ${table}`;
      expect(home.query(`${select(1, "ods.item")} union all ${select(2, "imp.item")} order by 1`)).toMatchObject([
        totals(stored),
        totals(rows),
      ]);
      return result;
    }
    const packPages = () => home.query("select count(*) as n from ods.gateway_pack_pages")[0].n;
    function rewind(days: number) {
      day -= days;
      expect(home.gateway("rewind", "ITEM", dateOf(day), "--yes").status).toBe(0);
      stored = new Map(after[day]);
    }
    return { load, rewind, packPages, home, config };
  }

  /** Each day one key in `every` has another amount, the oldest keys leave and new ones come. */
  const snapshot = (day: number, every: number) =>
    new Map(range(50 * day, ROWS + 60 * day).map((id) => [id, id % every === day % every ? id + day + 1 : id]));

  test("snapshots stay right while the packed baseline grows, is outgrown and is written again", async () => {
    const { load, packPages } = await feed("snapshot");
    load(snapshot(0, 30));
    load(snapshot(1, 30));
    expect(packPages()).toBe(4);

    const rows = snapshot(2, 30);
    for (const id of [500, 9000]) rows.delete(id);
    const lines = ["K500|1|a", "K500|2|a", "K9000|many|a", lineOf([20_000, rows.get(20_000)!])];
    const { problems } = load(rows, { lines, rejectedIds: [500, 9000], duplicates: 1 });
    expect(problems.map(({ code, line }) => [code, line - rows.size])).toEqual([
      ["duplicate-key", 3],
      ["duplicate-key", 4],
      ["bad-value", 5],
    ]);

    load(snapshot(3, 1));
    load(new Map([...snapshot(3, 1)].slice(10)));
    // The baseline before that load, and the versions that it closed.
    expect(packPages()).toBe(3);
    load(snapshot(3, 1));
  });

  test("a bad file leaves no trace, and repeated rows load once", async () => {
    const { load, home } = await feed("snapshot");
    const sizes = () =>
      home.query("select count(*) as n from ods.item_history union all select count(*) from imp.item");
    function dropBad(day: number) {
      home.drop("bad.txt", "ITEM", dateOf(day), ["CODE|AMOUNT|NOTE", ...[...snapshot(5, 2)].map(lineOf), "|1|a"]);
      expect(home.gateway("run").json).toMatchObject([{ status: "quarantined" }]);
    }
    dropBad(1);
    expect(sizes()).toEqual([{ n: 0 }, { n: 0 }]);
    load(snapshot(0, 30), { lines: [lineOf([7, 7]), "K-1|1|a", "K-1|2|a"], rejectedIds: [], duplicates: 1 });
    dropBad(2);
    expect(sizes()).toEqual([{ n: ROWS }, { n: ROWS }]);
    load(snapshot(1, 30), { lines: ["K-1|many|a"], rejectedIds: [], duplicates: 0 });
    expect(home.gateway("reconcile").json).toMatchObject([{ status: "agrees", loads: 2 }]);
  });

  test("a fault while the packed baseline is read comes out whole, and leaves the connection usable", async () => {
    const { load, config } = await feed("snapshot", "a");
    load(snapshot(0, 30));
    const db = await connect(config, "ods");
    const item = { entity: "ITEM", source: null };
    const baseline = await openBaseline(db, (await readShape(db, "ods", "ITEM"))!.spec, item, await lastLoad(db, item));
    const full = new Error("no space left on device");
    const fail = () => {
      throw full;
    };
    await expect(baseline.read(null, { packed: fail, stored: () => {} })).rejects.toBe(full);
    let words = 0;
    await baseline.read(null, { packed: (page) => (words += page.fingerprints.length), stored: fail });
    expect(words).toBe(ROWS * WORDS);
    await db.close();
  });

  test("lookups are answered while the packed baseline is read", async () => {
    const { load, home } = await feed("snapshot", "a");
    home.write("spec/note.yaml", "entity: NOTE\nmode: snapshot\nkey: [NAME]\ncolumns: { NAME: text }\n");
    home.write("spec/item.yaml", `${spec("snapshot")}lookups: { note: { entity: NOTE, on: { NAME: NOTE } } }\n`);
    for (const day of [0, 1]) {
      home.drop("note.txt", "NOTE", dateOf(day + 1), ["NAME", "a"]);
      expect(home.gateway("run").json).toMatchObject([{ status: "loaded" }]);
      // Enough pages that their reading is still under way at the first lookup.
      load(new Map(range(day, 150_000).map((id) => [id, id])));
    }
  });

  test("a first load keeps a row that was put in by hand", async () => {
    const { home, config } = await feed("delta");
    home.drop("bad.txt", "ITEM", dateOf(1), ["CODE|AMOUNT|NOTE", ...Array(11).fill("K1|many|a")]);
    home.gateway("run");
    const db = await connect(config, "ods");
    await db.execute(
      sql`insert into ${db.dialect.table({ area: "ods", name: "item_history" })} (code) values ('mine')`,
    );
    await db.close();
    home.drop("item.txt", "ITEM", dateOf(1), ["CODE|AMOUNT|NOTE", ...[...snapshot(0, 30)].map(lineOf)]);
    expect(home.gateway("run").json).toContainEqual(expect.objectContaining({ status: "loaded" }));
    expect(home.query("select count(*) as n from ods.item")).toEqual([{ n: ROWS + 1 }]);
  });

  test("a key that was put in by hand holds the file that adds it, and says what to do", async () => {
    const { load, home, config } = await feed("snapshot", "a");
    load(snapshot(0, 30));
    const db = await connect(config, "ods");
    const table = db.dialect.table({ area: "ods", name: "item_history" });
    await db.execute(sql`insert into ${table} (code) values ('mine')`);
    await db.close();
    const lines = [...snapshot(0, 30)].map(lineWith("a"));
    home.drop("item.txt", "ITEM", dateOf(2), ["CODE|AMOUNT|NOTE", ...lines, "mine|7|a"]);
    expect(home.gateway("run")).toMatchObject({
      status: 3,
      json: [{ status: "held" }],
      stderr: expect.stringMatching(/ods.item_history: .* added by hand.*gateway rebuild/),
    });
    expect(home.exec(["reconcile", "ITEM"]).stdout).toContain("mine");
    expect(home.gateway("rebuild", "ITEM", "--yes").status).toBe(0);
    expect(home.query("select amount from ods.item where code = 'mine'")).toEqual([{ amount: 7 }]);
  });

  test.runIf(target.name === "postgres")("a bad file does not wait for a reader of the import table", async () => {
    const { load, home, config } = await feed("snapshot");
    load(snapshot(0, 30));
    const reader = await connect(config, "read");
    await reader.begin();
    await reader.query(sql`select count(*) from imp.item`);
    home.drop("bad.txt", "ITEM", dateOf(2), ["CODE|AMOUNT|NOTE", ...[...snapshot(1, 30)].map(lineOf), "|1|a"]);
    expect(home.gateway("run").json).toMatchObject([{ status: "quarantined" }]);
    await reader.close();
  });

  test("a baseline packed at the target's first version is dropped, and packed again", async () => {
    const { load, home, config } = await feed("snapshot");
    load(snapshot(0, 30));
    const db = await connect(config, "ods");
    const table = (name: string) => db.dialect.table({ area: "ods", name });
    await db.execute(sql`update ${table("gateway_pack_pages")} set page_no = 0`);
    // The step from the first version to the second, which later steps could not follow a second time.
    for (const statement of MIGRATIONS.ods[1]!(db.dialect)) await db.execute(statement);
    await db.close();
    load(snapshot(1, 30));
    expect(home.query("select count(*) as n from ods.gateway_pack_pages where page_no = 0")).toEqual([{ n: 0 }]);
  });

  test("a rewind cuts the packed baseline short, or drops one that began later", async () => {
    const { load, rewind, packPages, home } = await feed("snapshot", "short");
    for (const day of [0, 1, 2]) load(snapshot(day, 30));
    rewind(1);
    expect(packPages()).toBe(4);
    load(snapshot(3, 1));
    load(snapshot(4, 30));
    rewind(2);
    load(snapshot(5, 30));
    rewind(2);
    expect(packPages()).toBe(0);
    load(snapshot(6, 30));
    load(snapshot(7, 30));
    expect(home.gateway("reconcile").json).toMatchObject([{ status: "agrees", loads: 3 }]);
  });

  test("small deltas, read by key, keep the packed baseline true for a large one", async () => {
    const { load } = await feed("delta");
    load(snapshot(0, 30));
    load(
      new Map([
        [7, -1],
        [8, 8],
        [ROWS + 5, 1],
      ]),
    );
    load(
      new Map([
        [7, 7],
        [9, -9],
      ]),
    );
    load(snapshot(1, 30).set(7, 7).set(9, 9));
  });
});
