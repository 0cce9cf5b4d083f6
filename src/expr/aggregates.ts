// Conditions over many rows: `sum(DEBIT) = sum(CREDIT)`.
import { scaledText } from "../values/canonical.js";
import { quoted } from "../values/text.js";
import { termOf, type Scope } from "./compile.js";
import { orderFor } from "./conditions.js";
import { expectKind, numeric } from "./convert.js";
import { ExpressionError } from "./expression-error.js";
import { floatOf, fractionOf, type Fraction } from "./fraction.js";
import { AGGREGATES, parseExpression, type Node } from "./syntax.js";
import { term, type Result, type Term } from "./term.js";
import { tokenize } from "./tokens.js";

type Call = Node & { operands: Node[]; name: string };

export interface Aggregate {
  /** As the expression writes it. */
  text: string;
  /** Takes a row in. It throws a `Refusal` where its argument cannot be evaluated. */
  add(row: number): void;
  /** Its result so far, as a message shows it. */
  inWords(): string;
}

function hasCall(node: Node): boolean {
  return (
    "operands" in node && ((node.kind === "function" && AGGREGATES.includes(node.name)) || node.operands.some(hasCall))
  );
}

/** False for an expression that cannot be parsed, which compiling reports. */
export function usesAggregates(text: string): boolean {
  try {
    return hasCall(parseExpression(text));
  } catch (error) {
    if (error instanceof ExpressionError) return false;
    throw error;
  }
}

/** `holds` answers for the rows that every one of the aggregates has been given. */
export function compileAggregated(text: string, rows: Scope): { aggregates: Aggregate[]; holds(): boolean | null } {
  const aggregates: Aggregate[] = [];
  const whole: Scope = {
    names: rows.names,
    resolve(name, lookup, offset = 0) {
      if (!rows.resolve(name, lookup)) return undefined;
      const advice = `Put ${name} inside count, sum, min or max, or choose rows with "when".`;
      throw new ExpressionError(`This check is of the whole file, so it has no one row's ${name}. ${advice}`, offset);
    },
    aggregate(call) {
      const { result, add } = accumulator(call, rows);
      aggregates.push({ text: textOfCall(text, call), add, inWords: () => resultInWords(result) });
      return result;
    },
  };
  const holds = expectKind(termOf(parseExpression(text), whole), "boolean");
  return { aggregates, holds: () => holds(0) };
}

/** Floats and quotients are added as floats, since exact fractions would grow with every row. */
function accumulator({ name, operands, offset }: Call, rows: Scope): { result: Term; add(row: number): void } {
  if (operands.length !== 1)
    throw new ExpressionError(
      `Wrong number of arguments. Write ${name}(value)${name === "count" ? " or count(*)" : ""}.`,
      offset,
    );
  const operand = termOf(operands[0]!, rows);

  function folding<State extends Result | number | null>(
    from: Term,
    state: State,
    fold: (state: State, value: Result) => State,
    resultOf: (state: State) => Result | null = (state) => state as Result | null,
  ) {
    const add = (row: number) => {
      const value = from.evaluate(row);
      if (value !== null) state = fold(state, value);
    };
    const { kind, scale } = name === "count" ? { kind: "number" as const, scale: 0 } : from;
    return { result: term(kind, offset, () => resultOf(state), scale), add };
  }

  if (name === "count") return folding<number>(operand, 0, (count) => count + 1, BigInt);
  if (name === "sum") {
    // The sum of no values is 0 and not NULL, or an emptied column would pass any check.
    const number = numeric(operand);
    return number.kind === "number"
      ? folding<bigint>(number, 0n, (total, value) => total + (value as bigint))
      : folding<number>(number, 0, (total, value) => total + floatOf(value as Fraction), finiteFraction);
  }
  const [order, sign] = [orderFor(operand.kind), name === "min" ? -1 : 1];
  return folding<Result | null>(operand, null, (best, value) =>
    best === null || sign * order(value, best) > 0 ? value : best,
  );
}

const finiteFraction = (total: number) =>
  fractionOf(Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, total || 0)));

function resultInWords({ kind, scale, evaluate }: Term): string {
  const value = evaluate(0);
  if (value === null) return "NULL";
  if (kind === "number") return scaledText(value as bigint, scale);
  return kind === "fraction" ? String(floatOf(value as Fraction)) : quoted(String(value));
}

function textOfCall(text: string, { offset }: Call): string {
  let depth = 0;
  const last = tokenize(text).find(
    (token) =>
      token.offset > offset && token.kind === "symbol" && (depth += { "(": 1, ")": -1 }[token.text] ?? 0) === 0,
  );
  return text.slice(offset, last!.offset + 1);
}
