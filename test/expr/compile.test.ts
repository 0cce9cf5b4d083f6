import { describe, expect, test } from "vitest";
import { compileCondition, compileValue, ExpressionError } from "../../src/expr/compile.js";
import type { ColumnType } from "../../src/values/column-type.js";
import { Refusal } from "../../src/values/problem.js";
import { decimal, scopeOf, thrownBy, truthOf, valueOf } from "./example-row.js";

describe("values", () => {
  test.each([
    ["case when CURRENCY = 'PLN' then AMOUNT else round(AMOUNT * fx.RATE, 2) end", "1.73"],
    ["round(-AMOUNT * fx.RATE, 2)", "-1.73"],
    ["0.1 + 0.2", "0.3"],
    ["1 + 2 * 3 - 4", "3"],
    ["10 - 3 - 2", "5"],
    ["QTY-1", "6"],
    ["2 * -QTY", "-14"],
    ["- -QTY", "7"],
    ["-7 % 3", "-1"],
    ["AMOUNT % .5", "0.15"],
    ["99999999999999999999999999999999999998 + 1", "99999999999999999999999999999999999999"],
    ["round(2 / 3, 30)", "0.666666666666666666666666666667"],
    ["round(1 / -8, 2)", "-0.13"],
    ["round(2.5)", "3"],
    ["round(-0.4)", "0"],
    ["round(1250, -2)", "1300"],
    ["round(QTY, 2)", "7.00"],
    ["abs(-AMOUNT)", "1.15"],
    ["NOTHING / 0 is null", "true"],
    ["coalesce(NOTHING, AMOUNT, 1 % 0)", "1.15"],
    ["round(QTY / nullif(ZERO, 0))", null],
    ["case when ZERO = 0 then 0 else QTY % ZERO end", "0"],
    ["case CURRENCY when 'PLN' then 1 when 'EUR' then 2.5 end", "2.5"],
    ["CASE BLANK WHEN NULL THEN 'x' ELSE 'y' END", "y"],
    ["case when NOTHING > 1 then 'x' end", null],
    ["CURRENCY || '-' || QTY + 1 || '/' || DATE", "EUR-8/2020-02-29"],
    ["CURRENCY || BLANK", null],
    [`lower("GICS Sector") || upper('ż') || 'it''s'`, "energyŻit's"],
    ["length(ŻÓŁĆ)", "3"],
    ["substr(ŻÓŁĆ, 2, 1)", "😀"],
    ["substr('abcdef', 3)", "cdef"],
    ["substr('abcdef', 0, 3)", "ab"],
    ["substr(CURRENCY, length(CURRENCY) - 9)", "EUR"],
    ["substr(CURRENCY, 9)", null],
    ["'[' || trim('  a b ') || ']'", "[a b]"],
    ["replace('a.b.c', '.', '$&')", "a$&b$&c"],
    ["replace('abc', '', 'x')", "abc"],
    ["year(DATE) * 10000 + month(SEEN) * 100 + day(DATE)", "20200229"],
    ["DATE + 1", "2020-03-01"],
    ["365 + DATE - 730", "2019-03-01"],
    ["DATE - '2020-01-01'", "59"],
    ["date '2021-01-01' - date(SEEN)", "307"],
  ])("%s", (text, expected) => expect(valueOf(text)).toBe(expected));

  test.each<[string, ColumnType, string | null]>([
    ["7 / 2", decimal(2), "3.50"],
    ["QTY", decimal(2), "7.00"],
    ["AMOUNT * 100", { type: "integer" }, "115"],
    ["round(AMOUNT / 3, QTY - 5)", decimal(4), "0.3800"],
    ["null", decimal(2), null],
    ["'1 July 2009'", { type: "date" }, "2009-07-01"],
    ["case when ACTIVE then '20090701' else '2010-01-01' end", { type: "date" }, "2009-07-01"],
    ["coalesce(null, DATE, '9999-12-31')", { type: "timestamp" }, "2020-02-29 00:00:00"],
    ["QTY > 1", { type: "boolean" }, "true"],
    ["ŻÓŁĆ", { type: "text", length: 3 }, "a😀b"],
  ])("%s into a column", (text, type, expected) => expect(valueOf(text, type)).toBe(expected));
});

test.each([
  ["AMOUNT / QTY * QTY = AMOUNT", true],
  ["1 / 3 > 0.33333333333333333333333333333333333333", true],
  ["fx.RATE = 1.5 and QTY != 8 and QTY <> 6", true],
  ["true or false and false", true],
  ["not QTY = 8 and ACTIVE", true],
  ["NOTHING = NOTHING", null],
  ["not NOTHING > 1", null],
  ["NOTHING > 1 or true", true],
  ["NOTHING > 1 and false", false],
  ["NOTHING > 1 and true", null],
  ["ZERO <> 0 and QTY / ZERO > 1", false],
  ["NOTHING + 1 is null and QTY is not null", true],
  ["AMOUNT between -2 and 2 and ACTIVE", true],
  ["QTY not between 7 and 9", false],
  ["QTY between NOTHING and 5", false],
  ["QTY between NOTHING and 9", null],
  ["QTY in (18, 7.0, -5)", true],
  ["QTY / 2 in (3, 3.5)", true],
  ["QTY not in (1, null)", null],
  ["QTY in (NOTHING, ZERO + 7)", true],
  ["CURRENCY in ('eur', 'EUR ')", false],
  ["'😀' > 'ﬁ'", true],
  ["CURRENCY like 'E%' and CURRENCY not like 'e%' and ŻÓŁĆ like 'a_b'", true],
  ["'abc' like 'a.c'", false],
  ["'5%' like '_!%' escape '!' and '55' not like '_!%' escape '!'", true],
  ["'EUR/PLN' like CURRENCY || '%'", true],
  ["BLANK like '%'", null],
  ["DATE in ('2020-02-29', '20210101') and '2020-03-01' > DATE", true],
  ["SEEN > DATE and SEEN between '2020-02-29 13:45' and timestamp '2020-02-29T13:45:01'", true],
])("the condition %s", (text, expected) => expect(truthOf(text)).toBe(expected));

test.each<[string, ColumnType, string, string]>([
  ["QTY / ZERO", decimal(2), "division by zero", "nullif"],
  ["QTY % 0", decimal(2), "division by zero", "nullif"],
  ["AMOUNT * fx.RATE", decimal(2), "too many decimals", '"1.725"'],
  ["-1 / 3", decimal(2), "too many decimals", '"-0.33333333…"'],
  ["7 / 2", { type: "integer" }, "too many decimals", "round(…, 0)"],
  ["1000", decimal(2, 5), "too many digits", "precision"],
  ["9223372036854775807 + 1", { type: "integer" }, "too many digits", "9223372036854775808"],
  ["CURRENCY || 'O'", { type: "text", length: 3 }, "too long", '"EURO"'],
  ["DATE + 3000000", { type: "date" }, "no such date", "9999"],
  ["substr(CURRENCY, 1, -QTY)", { type: "text" }, "negative length", "substr"],
  ["round(AMOUNT, QTY * 1000)", decimal(2), "bad number of decimals", "38"],
  [`${"replace(".repeat(12)}'a'${", 'a', 'aaaaaaaaaa')".repeat(12)}`, { type: "text" }, "too long", "characters"],
])("the row's fault in %s", (text, type, cause, advice) => {
  const evaluate = compileValue(text, scopeOf(), type);
  const thrown = thrownBy(() => evaluate(0));
  expect(thrown).toBeInstanceOf(Refusal);
  expect(thrown).toMatchObject({ cause, message: expect.stringContaining(advice) });
});

describe("a bad expression", () => {
  test.each([
    ["", 0, "the expression ends"],
    ["QTY > AMUONT", 6, "Did you mean AMOUNT?"],
    ["fx.RTAE > 1", 0, "Did you mean fx.RATE?"],
    ['CURRENCY = "PLN"', 11, "single quotes, not double"],
    ["CURRENCY = ‘PLN’", 11, "curly quote"],
    ["CURRENCY = 'it''s", 11, "never closed"],
    ["GICS Sector = 'x'", 5, "double quotes"],
    ["END > 1", 0, "double quotes"],
    ["QTY == 1", 4, 'Write "="'],
    ["QTY > 1 -- why", 8, "comments"],
    ["QTY > 1e5", 6, "in full"],
    ["(QTY > 1", 8, 'Expected ")"'],
    ["QTY in ()", 8, "Expected a value"],
    ["case when ACTIVE then true", 26, 'Expected "end"'],
    ["QTY not null", 8, '"between", "in" or "like"'],
    ["QTY", 0, "Expected true or false"],
    ["1 < QTY < 9", 10, "Expected true or false"],
    ["CURRENCY = 5", 11, "Expected text"],
    ["'5' = QTY", 0, "Expected a number"],
    ["CURRENCY + 'x' = 'y'", 9, '"||"'],
    ["CURRENCY = DATE", 11, "Expected text"],
    ["DATE > 2020-01-01", 14, "Expected a date"],
    ["DATE > '03/04/2020'", 7, "'2009-07-01'"],
    ["DATE + 1.5 > DATE", 7, "whole number"],
    ["'' || 1 / 3 = ''", 8, "round("],
    ["rond(QTY) = 1", 0, "Did you mean round?"],
    ["now() > DATE", 0, "The functions are"],
    ["constructor(1)", 0, "no function"],
    ["substr(CURRENCY) = 'E'", 0, "substr(text, start[, length])"],
    ["substr(CURRENCY, -2) = 'UR'", 17, "length(X)"],
    ["round(QTY, 39) = 1", 11, "38"],
    ["CURRENCY like 'E!' escape '!'", 14, "ends in its escape"],
  ])("%s", (text, offset, advice) => {
    const thrown = thrownBy(() => compileCondition(text, scopeOf()));
    expect(thrown).toBeInstanceOf(ExpressionError);
    expect({ offset: thrown.offset, message: thrown.message }).toEqual({
      offset,
      message: expect.stringContaining(advice),
    });
  });

  test.each<[string, ColumnType]>([
    ["CURRENCY", { type: "integer" }],
    ["CURRENCY", { type: "date" }],
    ["SEEN", { type: "date" }],
    ["QTY", { type: "boolean" }],
  ])("%s cannot go into %o", (text, type) => {
    expect(() => compileValue(text, scopeOf(), type)).toThrow(ExpressionError);
  });

  test.each([
    ["brackets", "(".repeat(50_000), "levels deep"],
    ["a chain", `1${"+1".repeat(40_000)}`, "levels deep"],
    ["signs", `${"not ".repeat(20_000)}true`, "levels deep"],
    ["digits", "9".repeat(39), "38 digits"],
    ["decimals", `1${` * 0.${"1".repeat(38)}`.repeat(11)}`, "decimals"],
    ["an open quote", `'${"a".repeat(99_000)}`, "never closed"],
    ["length", " ".repeat(100_001), "characters at most"],
  ])("past the limit on %s", (_, text, advice) => expect(() => truthOf(text)).toThrow(advice));
});

test("work does not multiply with nesting or wildcards", () => {
  expect(truthOf(`${"(".repeat(100)}ACTIVE${" between false and true)".repeat(100)}`)).toBe(true);
  expect(valueOf(`${"nullif(".repeat(100)}QTY${", 0)".repeat(100)}`)).toBe("7");
  expect(truthOf(`T like '${"%a".repeat(100)}%b'`, { T: [{ type: "text" }, "a".repeat(100_000)] })).toBe(false);
  expect(truthOf(`QTY in (${Array.from({ length: 15_000 }, (_, at) => at).join()})`)).toBe(true);
});
