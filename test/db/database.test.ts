// What the warehouse relies on, asked of every driver alike.
import { setTimeout as sleep } from "node:timers/promises";
import sql, { raw } from "sql-template-tag";
import { afterEach, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/db/connect.js";
import type { Access, Database, Dialect, TableColumn, TableName, TargetConfig } from "../../src/db/database.js";
import { describeTargets } from "../support/targets.js";
import { blocksOf, createTable, filledTable, readTable } from "./rows.js";

const ID: TableColumn = { name: "id", type: "integer" };
const NAME: TableColumn = { name: "name", type: "text", length: 20 };
const COLUMNS = [ID, NAME];
const people = (count: number) => Array.from({ length: count }, (_, i) => [String(i), `name ${i}`]);

describeTargets("a driver", (target) => {
  const server = target.name !== "sqlite";
  let config: TargetConfig;
  let database: Database;
  let dialect: Dialect;

  async function another(access: Access): Promise<Database> {
    const other = await connect(config, access);
    onTestFinished(() => other.close());
    return other;
  }
  const count = async (table: TableName, on = database) =>
    (await on.query(sql`SELECT count(*) AS n FROM ${on.dialect.table(table)}`))[0].n;

  beforeAll(async () => void ({ config } = await target.fresh()));
  beforeEach(async () => {
    database = await connect(config, "ods");
    dialect = database.dialect;
    for (const statement of dialect.createAreas) await database.execute(statement);
  });
  afterEach(() => database.close());

  test("describes a table as it was made, added to and widened", async () => {
    const key: TableColumn = { name: 'Kód "1"', type: "text", length: 10, indexed: true };
    const price: TableColumn = { name: "price", type: "decimal", precision: 9, scale: 2 };
    const rest = (["text", "date", "timestamp", "boolean", "binary"] as const).map((type) => ({
      name: `a_${type}`,
      type,
    }));
    const table = await createTable(database, [ID, key, price, NAME]);
    for (const column of rest) await database.execute(dialect.addColumn(table, column));
    const wider = [
      { ...price, precision: 14, scale: 4 },
      { ...NAME, length: 5000 },
    ];
    for (const statement of [
      ...dialect.widenColumn(table, price, wider[0]),
      ...dialect.widenColumn(table, NAME, wider[1]),
    ])
      await database.execute(statement);
    const expected = [ID, key, ...wider, ...rest].map((column) => ({
      name: column.name,
      type: dialect.columnType(column),
    }));
    expect(await database.columnsOf(table)).toEqual(expected);
    expect(await database.columnsOf({ area: "ods", name: "absent" })).toBeNull();
  });

  test("a filtered unique index holds for its rows only, until it is dropped", async () => {
    const table = await filledTable(database, COLUMNS, [
      ["1", "closed"],
      ["1", "closed"],
      ["1", null],
    ]);
    const index = { name: "only_open", table, columns: ["id"], unique: true, whereNull: "name" };
    const addAnother = () => database.execute(sql`INSERT INTO ${dialect.table(table)} (id) VALUES (${1})`);
    await database.execute(dialect.createIndex(index));
    await expect(addAnother()).rejects.toThrow(/unique|duplicate/i);
    await database.execute(dialect.dropIndex(index));
    expect(await addAnother()).toBe(1);
  });

  test("updates from rows, and counts what changed", async () => {
    const table = await filledTable(database, COLUMNS, people(4));
    const source = dialect.rows(COLUMNS, [
      [1, "one"],
      [3, null],
      [9, "absent"],
    ]);
    expect(await database.execute(dialect.updateFrom(table, sql`name = s.name`, source, sql`t.id = s.id`))).toBe(2);
    expect(await readTable(database, table, COLUMNS)).toEqual([
      ["0", "name 0"],
      ["1", "one"],
      ["2", "name 2"],
      ["3", null],
    ]);
    expect(
      await database.query(sql`SELECT id FROM ${dialect.table(table)} ORDER BY id DESC ${dialect.limit(1)}`),
    ).toEqual([{ id: "3" }]);
    expect(await database.query(sql`SELECT id FROM ${dialect.rows(COLUMNS, [])} AS s`)).toEqual([]);
  });

  test("a rollback undoes a deletion and a bulk insert", async () => {
    const table = await filledTable(database, COLUMNS, people(3));
    await database.begin();
    await database.execute(sql`DELETE FROM ${dialect.table(table)}`);
    expect(
      await database.bulkInsert({
        table,
        columns: COLUMNS,
        blocks: blocksOf(database, COLUMNS, []),
        count: 0,
        loadId: 2,
      }),
    ).toBe(0);
    await database.bulkInsert({
      table,
      columns: COLUMNS,
      blocks: blocksOf(database, COLUMNS, people(7)),
      count: 7,
      loadId: 2,
    });
    for (const statement of dialect.analyze(table)) await database.execute(statement);
    expect(await count(table)).toBe("7");
    await database.rollback();
    expect(await count(table)).toBe("3");
  });

  test("a bulk insert that fails, on either side, adds nothing and leaves the connection usable", async () => {
    const table = await createTable(database, COLUMNS);
    await database.execute(dialect.createIndex({ name: "no_twins", table, columns: ["id"], unique: true }));
    async function* unreadable() {
      yield* blocksOf(database, COLUMNS, people(10));
      throw new Error("the disk failed");
    }
    for (const [blocks, reason] of [
      [unreadable(), /the disk failed/],
      [blocksOf(database, COLUMNS, [["0", "twin"], ...people(30_000)]), /unique|duplicate/i],
    ] as const) {
      await database.begin();
      await expect(database.bulkInsert({ table, columns: COLUMNS, blocks, count: 9999, loadId: 1 })).rejects.toThrow(
        reason,
      );
      await database.rollback();
      expect(await count(table)).toBe("0");
    }
  });

  test("the maker of a bulk insert's blocks may use the connection between them", async () => {
    const [table, other] = [await createTable(database, COLUMNS), await createTable(database, COLUMNS)];
    async function* blocks() {
      for await (const block of blocksOf(database, COLUMNS, people(50), 10)) {
        if (block.lines[0] !== 21) await database.execute(sql`INSERT INTO ${dialect.table(other)} (id) VALUES (1)`);
        yield block;
      }
    }
    await database.begin();
    expect(await database.bulkInsert({ table, columns: COLUMNS, blocks: blocks(), count: 50, loadId: 1 })).toBe(50);
    await database.commit();
    expect([await readTable(database, table, COLUMNS), await count(other)]).toEqual([people(50), "4"]);
  });

  test("reads one row's binary value", async () => {
    const columns: TableColumn[] = [ID, { name: "hash", type: "binary" }];
    const hashes = ["00ff", "0a0d".repeat(16), "5c"];
    const table = await filledTable(
      database,
      columns,
      hashes.map((hash, i) => [String(i), hash]),
    );
    const read = async (least: number) => {
      const from = sql`${dialect.table(table)} WHERE id >= ${least} AND ${"it's \\"} <> ${"?"}`;
      const values: string[] = [];
      await database.readBinaries("hash", from, (value) => values.push(value.toString("hex")));
      return values.sort();
    };
    for (const least of [0, 1, 2, 3]) expect(await read(least)).toEqual(hashes.slice(least).sort());
  });

  test("streams in bounded batches, names the columns of no rows, and may be left early", async () => {
    const table = await filledTable(database, COLUMNS, people(12_000));
    const reader = await another("read");
    const from = (least: number) =>
      reader.stream(sql`SELECT id, name FROM ${reader.dialect.table(table)} WHERE id >= ${least} ORDER BY id`);
    const batches = [];
    for await (const batch of from(0)) batches.push(batch);
    expect(batches.flatMap((batch) => batch.rows)).toEqual(people(12_000));
    expect(Math.max(...batches.map((batch) => batch.rows.length))).toBeLessThan(6000);
    expect(batches[0].columns).toEqual([
      { name: "id", type: "integer" },
      { name: "name", type: "text" },
    ]);
    for await (const batch of from(0)) if (batch.rows.length > 0) break;
    const empty = [];
    for await (const { columns, rows } of from(12_000)) empty.push([columns.map(({ name }) => name), rows]);
    expect(empty).toEqual([[["id", "name"], []]]);
  });

  test("a reader changes nothing, whatever its text", async () => {
    const table = await filledTable(database, COLUMNS, people(3));
    const reader = await another("read");
    const t = `ods.${table.name}`;
    const drain = async (text: string) => {
      for await (const batch of reader.stream(raw(text))) void batch;
    };
    for (const text of [
      `DELETE FROM ${t}`,
      `DELETE FROM ${t} RETURNING id`,
      `SELECT 1; DELETE FROM ${t}`,
      `SELECT 1 AS n DELETE FROM ${t} COMMIT`,
      `SELECT 1 WHERE 1 = 1DELETE FROM ${t}`,
      `COMMIT; SET default_transaction_read_only = off; DELETE FROM ${t}; COMMIT`,
      `WITH gone AS (DELETE FROM ${t} RETURNING id) SELECT * FROM gone`,
      `WITH gone AS (SELECT id FROM ${t}) DELETE FROM gone`,
      `SELECT * INTO ods.copied FROM ${t}`,
      `EXPLAIN ANALYZE DELETE FROM ${t}`,
      `EXEC ('DELETE FROM ${t}')`,
      `DO $$ BEGIN COMMIT; DELETE FROM ${t}; END $$`,
      `DROP TABLE ${t}`,
      reader.dialect.nextLoadId.text,
    ]) {
      await expect(drain(text), text).rejects.toThrow();
      await expect(reader.query(raw(text)), text).rejects.toThrow();
      await expect(reader.execute(raw(text)), text).rejects.toThrow();
    }
    expect(await reader.query(raw(`SELECT count(*) AS n, 'delete; it' AS "update" FROM ${t}; -- drop`))).toEqual([
      { n: "3", update: "delete; it" },
    ]);
    expect(await database.columnsOf({ area: "ods", name: "copied" })).toBeNull();
  });

  test("answers calls in the order made", async () => {
    const table = await createTable(database, COLUMNS);
    const add = () => database.execute(sql`INSERT INTO ${dialect.table(table)} (id) VALUES (1)`);
    expect(await Promise.all([count(table), add(), count(table), add(), count(table)])).toEqual(["0", 1, "1", 1, "2"]);
  });

  test.runIf(server)("never gives a load id twice, even after a rollback", async () => {
    await database.begin();
    const [first] = await database.query(dialect.nextLoadId);
    await database.rollback();
    const [second] = await database.query(dialect.nextLoadId);
    expect(Number(second.id)).toBeGreaterThan(Number(first.id));
  });

  test.runIf(server)("runs a script of several statements", async () => {
    const table = await createTable(database, COLUMNS);
    const add = `INSERT INTO ods.${table.name} (id) VALUES (1), (2);`;
    await database.execute(raw(`${add}\n-- and again\n${add}`));
    expect(await count(table)).toBe("4");
  });

  test.runIf(server)("a transaction in which a statement failed can neither go on nor commit", async () => {
    const table = await createTable(database, COLUMNS);
    const add = () => database.execute(sql`INSERT INTO ${dialect.table(table)} (id) VALUES (1)`);
    await database.begin();
    await add();
    await expect(database.query(sql`SELECT 1 / ${0} AS n`)).rejects.toThrow(/zero/);
    await expect(add()).rejects.toThrow(/transaction/);
    await expect(database.commit()).rejects.toThrow(/rolled back/);
    await database.rollback();
    expect(await count(table)).toBe("0");
  });

  test.runIf(server)(
    "an exclusive lock waits for shared ones, which end with their transaction or connection",
    async () => {
      const [second, third] = [await another("ods"), await another("ods")];
      for (const each of [database, second, third]) await each.begin();
      await database.lock("feed", "shared");
      await second.lock("feed", "shared");
      await third.lock("another feed", "exclusive");
      const waiting = third.lock("feed", "exclusive").then(() => "held");
      await database.commit();
      expect(await Promise.race([waiting, sleep(300, "waiting")])).toBe("waiting");
      await second.close();
      expect(await waiting).toBe("held");
    },
  );
});
