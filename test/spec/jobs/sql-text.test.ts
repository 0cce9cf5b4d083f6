import fc from "fast-check";
import sql from "sql-template-tag";
import { expect, test } from "vitest";
import { bind, parametersIn, statementsOf, withoutSchema, type Engine } from "../../../src/spec/jobs/sql-text.js";

test.each<[Engine, string, string[]]>([
  ["postgres", "select :date::date, x::text, a[1:n], b[i:j], c:=1 where d=:FROM", ["date", "from"]],
  ["postgres", "select ':a', 'it''s :b', \":c\", E'\\':d', $$:e$$, $x$ $$ :f $x$, :to -- :g", ["to"]],
  ["postgres", "/* :a /* :b */ :c */ select '\\', array[:to]", ["to"]],
  ["mssql", "select [a:b]]:c], N':d', geography::Point(1, 2, 3), :to", ["to"]],
  ["sqlite", "select `:a`, [:b], /* /* :c */ :to, '12:30'", ["to"]],
  [
    "oracle",
    "create or replace trigger t before insert on a for each row begin :new.n := :OLD.n; end;\n/\ndelete a where d = :to",
    ["to"],
  ],
  ["oracle", "select q'[it's :a]', Q'!':b!', to_char(d, 'HH24:MI'), :to from dual", ["to"]],
])("%s parameters in %s", (engine, text, names) => {
  expect(parametersIn(text, engine)).toEqual(names);
});

test.each<[Engine, string, string[]]>([
  [
    "postgres",
    "BEGIN;\r\nselect ';'; -- a; b\r\ndo $$ begin x; end $$;\r\nCOMMIT; -- done",
    ["select ';'", "-- a; b\r\ndo $$ begin x; end $$"],
  ],
  [
    "sqlite",
    "create trigger t after insert on a begin select case when 1 then 2 end; end; select 1",
    ["create trigger t after insert on a begin select case when 1 then 2 end; end", "select 1"],
  ],
  ["sqlite", "-- a\rselect\u00a0'\u00a0\r'", ["-- a\nselect '\u00a0\r'"]],
  [
    "mssql",
    "CREATE VIEW v AS SELECT '\nGO\n' AS a\r\n go -- next\r\n/*\nGO\n*/ SELECT 2 AS go\nGO\nGO",
    ["CREATE VIEW v AS SELECT '\nGO\n' AS a", "-- next\r\n/*\nGO\n*/ SELECT 2 AS go"],
  ],
  ["mssql", "select 1; select go from a\r\n  GO \r\nselect 2\ngo", ["select 1; select go from a", "select 2"]],
  ["mssql", "BEGIN TRAN\nGO\nselect 1\nGO\nCOMMIT", ["BEGIN TRAN", "select 1", "COMMIT"]],
  ["postgres", "select 1; commit and chain; select 2; end work", ["select 1", "select 2"]],
  ["oracle", "select 4 / 2 from dual;\nbegin a; b; end;\n/\ncommit;", ["select 4 / 2 from dual", "begin a; b; end;"]],
])("%s statements in %j", (engine, script, statements) => {
  expect(statementsOf(script, engine)).toEqual(statements);
});

test("binding changes nothing but the parameters, whatever the text", () => {
  const pieces = fc.constantFrom(
    "'",
    '"',
    "$$",
    "--",
    "/*",
    "*/",
    "\n",
    ":",
    ":to",
    "[",
    "]",
    "\\",
    "E",
    "q",
    " ",
    "ż",
    "😀",
    ";",
  );
  const engines = fc.constantFrom<Engine>("sqlite", "postgres", "mssql", "oracle");
  fc.assert(
    fc.property(fc.string({ unit: pieces }), engines, (text, engine) => {
      const { strings, values } = bind(text, engine, (name) => sql`${name}`);
      expect(strings.reduce((whole, part, at) => `${whole}:${values[at - 1]}${part}`).toLowerCase()).toBe(
        text.toLowerCase(),
      );
    }),
    { seed: 6, numRuns: 500 },
  );
});

test("a schema is dropped only where it is one", () => {
  expect(withoutSchema(`select 'ods.a', goods.b, ods from ODS.c, "ods".d`, "sqlite", "ods")).toBe(
    "select 'ods.a', goods.b, ods from c, d",
  );
});
