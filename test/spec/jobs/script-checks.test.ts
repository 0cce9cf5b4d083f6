import { expect, test } from "vitest";
import { objectionTo } from "../../../src/spec/jobs/script-checks.js";
import type { Engine } from "../../../src/spec/jobs/sql-text.js";

test.each<[Engine, string, string]>([
  ["postgres", "begin; delete from t; rollback;", "ROLLBACK"],
  ["postgres", "delete from t; ABORT WORK; delete from u", "ROLLBACK"],
  ["sqlite", "delete from t; -- undo\nrollback transaction", "ROLLBACK"],
  ["oracle", "create table t as select * from u where day = :date", "no parameters in CREATE. Use :date"],
  ["sqlite", "begin; commit", "the sql has 0"],
])("on %s, %j is refused", (engine, script, reason) => {
  expect(objectionTo(script, engine, false)).toContain(reason);
});

test.each<[Engine, string]>([
  ["postgres", "savepoint a; delete from t; rollback to savepoint a"],
  ["sqlite", "savepoint a; delete from t; rollback transaction to a"],
  ["mssql", "save transaction a\nGO\nrollback transaction a"],
  ["oracle", "create trigger t before insert on a referencing new as n for each row begin :n.id := 1; end;"],
])("on %s, %j may run", (engine, script) => {
  expect(objectionTo(script, engine, false)).toBeUndefined();
});
