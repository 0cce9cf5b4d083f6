// Expression text to a type-checked closure.
//
// Compiling throws `ExpressionError`. A closure throws a `Refusal`, which has no stack trace, for a row's fault.
import type { ColumnType, Value } from "../values/column-type.js";
import { closest } from "../values/spelling.js";
import { quoted } from "../values/text.js";
import { assign } from "./assign.js";
import { expectKind } from "./convert.js";
import { ExpressionError } from "./expression-error.js";
import { fractionOf } from "./fraction.js";
import { literalTerm } from "./literals.js";
import { AGGREGATES, parseExpression, type Node } from "./syntax.js";
import { term, unary, type Evaluate, type Term } from "./term.js";
import { FUNCTIONS, OPERATORS } from "./vocabulary.js";

export { ExpressionError };

interface Compiled {
  type: ColumnType;
  evaluate(row: number): Value;
}

export interface Scope {
  /** Takes names as written: `fx.RATE` is `resolve("RATE", "fx")`. */
  resolve(name: string, lookup: string | null, offset?: number): Compiled | undefined;
  /** Set where an expression is of many rows. */
  aggregate?(call: Node & { name: string; operands: Node[] }): Term;
  /** To suggest for a misspelt one. A lookup's columns are given as `fx.RATE`. */
  names: string[];
}

function columnTerm({ name, lookup, inQuotes, offset }: Node & { kind: "column" }, scope: Scope): Term {
  const column = scope.resolve(name, lookup, offset);
  if (column) {
    const { type, scale } = column.type;
    if (type === "float")
      return term("fraction", offset, unary(column.evaluate.bind(column) as Evaluate<number>, fractionOf));
    const kind = type === "integer" || type === "decimal" ? "number" : type;
    return term(kind, offset, column.evaluate.bind(column) as Evaluate, type === "decimal" ? scale : 0);
  }
  const written = lookup === null ? name : `${lookup}.${name}`;
  const meant = closest(written, scope.names);
  const asText = lookup === null ? ` If it is text, put it in single quotes${inQuotes ? ", not double" : ""}.` : "";
  const advice = meant === undefined ? asText : ` Did you mean ${meant}?`;
  throw new ExpressionError(`There is no column ${quoted(written)}.${advice}`, offset);
}

function functionNamed(name: string, operandCount: number, offset: number) {
  const known = FUNCTIONS.get(name);
  if (!known) {
    const meant = closest(name, FUNCTIONS.keys());
    const advice = meant ? `Did you mean ${meant}?` : `The functions are ${[...FUNCTIONS.keys()].join(", ")}.`;
    throw new ExpressionError(`There is no function ${quoted(name)}. ${advice}`, offset);
  }
  const [least, most] = known.operands;
  if (operandCount >= least && operandCount <= most) return known.build;
  throw new ExpressionError(`Wrong number of arguments. Write ${name}(${known.usage}).`, offset);
}

export function termOf(node: Node, scope: Scope): Term {
  if (node.kind === "literal") return literalTerm(node);
  if (node.kind === "column") return columnTerm(node, scope);
  const { name, offset } = node;
  if (node.kind === "function" && AGGREGATES.includes(name)) {
    if (scope.aggregate) return scope.aggregate(node);
    const where =
      "It may stand only in a check whose assert is of the whole file, and not within another such function";
    throw new ExpressionError(`${name}(…) is of all the rows. ${where}.`, offset);
  }
  const build = node.kind === "operator" ? OPERATORS[name]! : functionNamed(name, node.operands.length, offset);
  const operands = node.operands.map((operand) => termOf(operand, scope));
  return build(operands, offset);
}

export function compileCondition(text: string, scope: Scope): (row: number) => boolean | null {
  return expectKind(termOf(parseExpression(text), scope), "boolean");
}

/** The closure gives a value of `type`, and refuses a result that does not fit it exactly. */
export function compileValue(text: string, scope: Scope, type: ColumnType): (row: number) => Value {
  return assign(termOf(parseExpression(text), scope), type);
}
