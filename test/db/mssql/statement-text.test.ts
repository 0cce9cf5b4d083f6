import { expect, test } from "vitest";
import { assertOnlyReads } from "../../../src/db/mssql/statement-text.js";

test.each([
  "select * from ods.customer;",
  ";WITH c AS (SELECT 1 AS n) SELECT n FROM c",
  "(SELECT 1) UNION (SELECT 2)",
  "SELECT 'it''s; delete', [update]]; drop], \"set\" FROM t -- insert\r\n",
  "/* drop /* nested */ exec */ SELECT 1.5e+3, .5, 1., 0xFF, updated_at, t1.c2, @p1 FROM t1",
  "SELECT CASE WHEN a = 1 THEN 2 END FROM t ORDER BY a OFFSET 0 ROWS FETCH NEXT 5 ROWS ONLY",
])("a reader may run %j", (text) => expect(() => assertOnlyReads(text)).not.toThrow());

test.each([
  ["", "does not start"],
  ["sp_who", "does not start"],
  ["SELECT 1 COMMIT", "COMMIT"],
  ["SELECT * INTO copy FROM t", "INTO"],
  ["SELECT 1; SELECT 2", "more than one"],
  ["SELECT 1DELETE FROM t", "DELETE"],
  ["SELECT 1ecommit", "runs into"],
  ["SELECT 0xadrop table t", "runs into"],
  ["SELECT $commit", "COMMIT"],
  ["SELECT '--' DELETE t", "DELETE"],
  ["SELECT 1 /* ' */ DELETE t --'", "DELETE"],
  ["SELECT 1 /*/* */ ' */ DELETE t --'", "DELETE"],
  ["SELECT 1 AS [a]]'] DELETE t --'", "DELETE"],
  ["SELECT 1 --\r'\nDELETE t --'", "carriage return"],
  ["SELECT NEXT /**/ VALUE FOR s", "sequence"],
  ["SELECT * FROM OPENQUERY(other, 'delete t')", "OPENQUERY"],
  ["SELECT 1 AS n DISABLE TRIGGER ALL ON t", "TRIGGER"],
])("a reader may not run %j", (text, reason) => expect(() => assertOnlyReads(text)).toThrow(reason));
