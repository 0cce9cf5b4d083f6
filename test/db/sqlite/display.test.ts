import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { displayBatches } from "../../../src/db/sqlite/display.js";

// The first two are one double.
const WIDE = ["98765432109876543210.25", "98765432109876543211.75", "12.50"];
const db = new Sqlite(":memory:").exec(`
  attach ':memory:' as ods;
  create table ods.t_history (id integer, amount real, amount_exact text, price real, "from" text);
  create view ods.t as select * from t_history;
  create view ods.without_twin as select id, amount from t_history;
  create table ods.edited as select 7.25 + 0 as id, cast(7.25 as real) as amount, '12.50' as amount_exact;
  insert into ods.t_history values ${WIDE.map((text, at) => `(${at + 1}, ${text}, '${text}', 0.${at + 1}, 'x')`).join()}`);

const batchesOf = (text: string) => [...displayBatches(db.prepare<unknown[], any>(text).safeIntegers())];
const firstColumn = (text: string) => batchesOf(text).flatMap(({ rows }) => rows.map(([cell]) => cell));

test.each([
  "select amount from ods.t order by id",
  "select all ods.t.AMOUNT as total, 'from, (' from ods.t order by id; -- from",
  'select distinct "amount" [a b], t."from" /* , from */ from ods.t as t where amount > 9',
  "select amount, id is distinct from 2, coalesce(price, amount), * from ods.t_history",
  "select b.amount from ods.t a join ods.t b on b.id = a.id % 3 + 1 order by b.id",
  "select b.amount as mine, a.amount from ods.t a join ods.t b on b.id = a.id % 3 + 1 order by b.id",
  "with q as (select amount as a, id from ods.t) select b from (select a as b, id from q) order by id",
  "select * from (select amount, id from ods.t) order by 2",
  "select amount, sum(price) from ods.t group by id",
])("a wide decimal keeps its digits, and the result its columns: %s", (text) => {
  expect(firstColumn(text)).toEqual([WIDE[0], WIDE[1], "12.5"]);
  const [{ columns, rows }] = batchesOf(text) as [any];
  const names = db
    .prepare(text)
    .columns()
    .map(({ name }) => name);
  expect([columns.map(({ name }: any) => name), rows[0].length, columns[0].type]).toEqual([
    names,
    names.length,
    "decimal",
  ]);
});

test.each([
  ["select sum(price) from ods.t where id < 3", ["0.3"]],
  ["select 2 / 3.0", ["0.666666666666667"]],
  ["select 1e-7 / 3", ["0.0000000333333333333333"]],
  ["select 0.1 + 0.2 union all select 'text' union all select 9007199254740993", ["0.3", "text", "9007199254740993"]],
  ["select 9999999999999.99", ["9999999999999.99"]],
  ["select max(amount) from ods.t", ["9.87654321098765e+19"]],
  ["select amount from ods.without_twin where id = 1", ["9.87654321098765e+19"]],
  ["select amount from ods.t where id = 1 union all select 1.5", ["9.87654321098765e+19", "1.5"]],
  ["select a.amount, b.amount from ods.t a, ods.t b where a.id = 1 and b.id = 2", ["9.87654321098765e+19"]],
  ["select amount from ods.edited", ["7.25"]],
])("any other double has at most 15 digits: %s", (text, cells) => expect(firstColumn(text)).toEqual(cells));
