import Big from "big.js";
import Database from "better-sqlite3";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ExpressionError } from "../../src/expr/compile.js";
import { Refusal } from "../../src/values/problem.js";
import { propertyRuns } from "../support/property.js";
import { decimal, thrownBy, truthOf, valueOf, type Columns } from "./example-row.js";

const Exact = Big();
Exact.DP = 0;

/** An expression, and its value as a quotient of big.js numbers. */
type Sum = { text: string; value: [top: Big, bottom: Big] | "fault" };

const rounded = ([top, bottom]: [Big, Big], places: number) =>
  top.times(`1e${places}`).div(bottom).times(`1e${-places}`);

function combine([left, operator, right]: [Sum, string, Sum]): Sum {
  const text = `(${left.text} ${operator} ${right.text})`;
  if (left.value === "fault" || right.value === "fault") return { text, value: "fault" };
  const [[a, b], [c, d]] = [left.value, right.value];
  if (operator === "*") return { text, value: [a.times(c), b.times(d)] };
  if ("/%".includes(operator) && c.eq(0)) return { text, value: "fault" };
  if (operator === "/") return { text, value: [a.times(d), b.times(c)] };
  const method = ({ "+": "plus", "-": "minus", "%": "mod" } as const)[operator as "+"];
  return { text, value: [a.times(d)[method](c.times(b)), b.times(d)] };
}

function roundSum([{ text, value }, places]: [Sum, number]): Sum {
  return { text: `round(${text}, ${places})`, value: value === "fault" ? value : [rounded(value, places), Exact(1)] };
}

test("arithmetic agrees with big.js", () => {
  const literal = fc.tuple(fc.bigInt(-(10n ** 18n), 10n ** 18n), fc.nat(5)).map(([units, scale]): Sum => {
    const value = Exact(`${units}e-${scale}`);
    return { text: value.toFixed(scale), value: [value, Exact(1)] };
  });
  const { sum } = fc.letrec<{ sum: Sum }>((tie) => ({
    sum: fc.oneof(
      { maxDepth: 4 },
      literal,
      { weight: 3, arbitrary: fc.tuple(tie("sum"), fc.constantFrom(..."+-*/%"), tie("sum")).map(combine) },
      fc.tuple(tie("sum"), fc.integer({ min: -3, max: 6 })).map(roundSum),
    ),
  }));
  const property = fc.property(sum, fc.nat(20), ({ text, value }, places) => {
    const run = () => valueOf(`round(${text}, ${places})`);
    if (value === "fault") expect(thrownBy(run)).toMatchObject({ cause: "division by zero" });
    else expect(run()).toBe(rounded(value, places).toFixed(places));
  });
  fc.assert(property, propertyRuns(1000));
});

test("logic, NULLs, precedence and text functions agree with SQLite", () => {
  const sqlite = new Database(":memory:");
  sqlite.pragma("case_sensitive_like = on");
  const word = fc.string({ unit: fc.constantFrom(..."ab %_😀"), maxLength: 4 });
  const leaves: Record<string, fc.Arbitrary<string>> = {
    N: fc.constantFrom("i", "j", "0", "1", "2", "-1", "null"),
    T: fc.oneof(
      fc.constantFrom("s", "null"),
      word.map((text) => `'${text}'`),
    ),
    B: fc.constantFrom("true", "false", "null"),
  };
  const forms: Record<string, string> = {
    N: "N + N;N - N;N * N;(N);abs(N);length(T);coalesce(N, N);nullif(N, N);case when B then N else N end;case T when T then N end",
    T: "T || T;trim(T);substr(T, 2);substr(T, 1, 2);replace(T, 'a', T);coalesce(T, T);case N when N then T else T end",
    B: "B and B;B or B;not B;(B);N = N;N <> N;N <= N;T > T;(N) is null;(T) is not null;N between N and N;N not between N and N;N in (N, N);T not in (T, T);T like T;T not like T",
  };
  const { B: condition } = fc.letrec<Record<string, string>>((tie) => {
    const filled = (form: string) =>
      fc
        .tuple(...form.split(/([NTB])/).map((part) => (part in forms ? tie(part) : fc.constant(part))))
        .map((parts) => parts.join(""));
    const kind = (name: string) =>
      fc.oneof({ maxDepth: 4, depthIdentifier: "all" }, leaves[name]!, ...forms[name]!.split(";").map(filled));
    return { N: kind("N"), T: kind("T"), B: kind("B") };
  });
  const small = fc.option(fc.bigInt(-3n, 3n));
  const property = fc.property(condition!, small, small, fc.option(word), (text, i, j, s) => {
    const columns: Columns = { i: [{ type: "integer" }, i], j: [{ type: "integer" }, j], s: [{ type: "text" }, s] };
    const expected = sqlite.prepare(`select ${text} from (select ? i, ? j, ? s)`).pluck().get(i, j, s);
    expect(truthOf(text, columns)).toBe(expected === null ? null : expected === 1);
  });
  fc.assert(property, propertyRuns(1500));
});

test("like agrees with a regular expression", () => {
  const word = (letters: string) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 8 });
  const property = fc.property(word("ab😀\n"), word("ab😀%%_"), (text, pattern) => {
    const oracle = new RegExp(`^${pattern.replaceAll("%", ".*").replaceAll("_", ".")}$`, "su");
    return truthOf(`'${text}' like '${pattern}'`) === oracle.test(text);
  });
  fc.assert(property, propertyRuns(2000));
});

test("garbage gives a value, an expression error with its place, or a row's fault", () => {
  const values = fc.constantFrom(
    ..."QTY ZERO AMOUNT BLANK DATE SEEN ACTIVE fx.RATE null 1.5 -9 '' '20200101'".split(" "),
  );
  const operators = "+ - * / % || = < and or like".split(" ");
  const functions = "abs coalesce nullif round substr replace year date trim".split(" ");
  const { untyped } = fc.letrec<{ untyped: string }>((tie) => ({
    untyped: fc.oneof(
      { maxDepth: 3 },
      values,
      fc.tuple(tie("untyped"), fc.constantFrom(...operators), tie("untyped")).map((parts) => `(${parts.join(" ")})`),
      fc
        .tuple(fc.constantFrom(...functions), fc.array(tie("untyped"), { maxLength: 3 }))
        .map(([name, list]) => `${name}(${list})`),
    ),
  }));
  const tokens = fc.constantFrom(
    ...operators,
    ...functions,
    ...`( ) , . ' " not in is between case when then else end`.split(" "),
  );
  const soup = fc.array(fc.oneof(values, tokens)).map((parts) => parts.join(" "));
  const types = fc.constantFrom(
    decimal(2),
    ...(["text", "integer", "date", "timestamp", "boolean"] as const).map((type) => ({ type })),
  );
  const property = fc.property(fc.oneof(untyped, soup, fc.string({ unit: "binary" })), types, (text, type) => {
    const thrown = thrownBy(() => valueOf(text, type));
    if (thrown instanceof ExpressionError) expect(thrown.offset).toBeLessThanOrEqual(text.length);
    else if (thrown !== undefined && !(thrown instanceof Refusal)) throw thrown;
  });
  fc.assert(property, propertyRuns(5000));
});
