import sql from "sql-template-tag";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../../src/db/connect.js";
import type { TableColumn } from "../../../src/db/database.js";
import { makeHome } from "../../support/home.js";
import { blocksOf, createTable } from "../rows.js";

test("a few long rows are written as they come, and not gathered in memory", async () => {
  const database = await connect({ engine: "sqlite", folder: makeHome().path("data") }, "ods");
  onTestFinished(() => database.close());
  const columns: TableColumn[] = [{ name: "note", type: "text" }];
  const rows = ["a", "b", "c"].map((letter) => [letter.repeat(2 ** 19)]);
  const table = await createTable(database, columns);
  const written: unknown[] = [];
  async function* blocks() {
    for await (const block of blocksOf(database, columns, rows, 1)) {
      yield block;
      written.push(...(await database.query(sql`select count(*) as n from ${database.dialect.table(table)}`)));
    }
  }

  await database.begin();
  expect(await database.bulkInsert({ table, columns, blocks: blocks(), count: 3, loadId: 1 })).toBe(3);
  expect(written).toEqual([{ n: "1" }, { n: "2" }, { n: "3" }]);
});
