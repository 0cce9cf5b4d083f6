import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { cellOf, readBatches, type Stored } from "../../../src/db/sqlite/read.js";

const db = new Sqlite(":memory:").exec(`
  create table t (id integer primary key, mixed, price real);
  with recursive n (i) as (select 1 union all select i + 1 from n where i < 3000)
  insert into t select i, case i % 5 when 0 then 'é' || char(0) || i when 1 then x'00ff' when 2 then 9007199254740993 + i
    when 3 then i / 7.0 end, (i * 7919 % 3001) / 4.0 from n`);
const prepare = (text: string) => db.prepare<unknown[], Stored[]>(text).safeIntegers();

test.each([
  "select * from t",
  "select id, id, mixed from t where id > 500 order by price desc;",
  "select price from t order by price limit 1000 offset 7 -- a comment",
  "select id from t where id < 0; -- nothing",
  "select distinct id % 7, typeof(mixed) from t order by 2, 1 desc",
  "with gateway_rows as (select * from t order by price) select sum(price) over (order by id desc) from gateway_rows",
  "select price from t where id = 4 union all select 9007199254740993",
  "select count(*), max(price), 9e999 from t group by id % 3 order by 2",
  `select ${Array(1500).fill("id").join()} from t where id < 3`,
  "values (1, 'a'), (2.5, null)",
  "pragma table_info(t)",
])("gives the driver's own rows, in order: %#", (text) => {
  const batches = [...readBatches(prepare(text), [])];
  const expected = prepare(text).raw().all();
  expect(batches.flatMap(({ rows }) => rows)).toEqual(expected.map((row) => row.map(cellOf)));
  expect(batches).toHaveLength(Math.max(1, Math.ceil(expected.length / 1000)));
});

test("statements that are read by turns keep their own rows and types", () => {
  const [ids, prices] = ["id", "price"].map((name) => readBatches(prepare(`select ${name} from t where id > ?`), [0]));
  for (const { columns, rows } of ids!) {
    const other = prices!.next().value;
    expect([columns[0]!.type, rows.length]).toEqual(["integer", 1000]);
    expect([other.columns[0].type, other.rows.length]).toEqual(["decimal", 1000]);
  }
  prices!.return(null);
});
