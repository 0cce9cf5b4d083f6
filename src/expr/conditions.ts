// Comparisons and SQL's three-valued logic. No operand is evaluated twice, so nesting never multiplies the work.
import { compareValues } from "../values/compare.js";
import { expectKind, unify } from "./convert.js";
import { compareFractions } from "./fraction.js";
import { binary, term, unary, type Builder, type Kind, type Result, type Term } from "./term.js";

type Compare<T> = (a: Result, b: Result) => T;

export function orderFor(kind: Kind): Compare<number> {
  return (kind === "fraction" ? compareFractions : compareValues) as Compare<number>;
}

export function equalityFor(kind: Kind): Compare<boolean> {
  const order = orderFor(kind);
  return kind === "fraction" ? (a, b) => order(a, b) === 0 : (a, b) => a === b;
}

function comparison(testFor: (kind: Kind) => Compare<boolean>): Builder {
  return (operands, offset) => {
    const [left, right] = unify(operands) as [Term, Term];
    return term("boolean", offset, binary(left.evaluate, right.evaluate, testFor(left.kind)));
  };
}

export const equal = comparison(equalityFor);

export function ordered(holds: (order: number) => boolean): Builder {
  return comparison((kind) => {
    const order = orderFor(kind);
    return (a, b) => holds(order(a, b));
  });
}

export const not: Builder = ([operand], offset) => {
  const evaluate = unary(expectKind(operand!, "boolean"), (value) => !value);
  return term("boolean", offset, evaluate);
};

/** `and` is decided by a false operand, and `or` by a true one. After one on the left, the right is not evaluated. */
export function decidedBy(decisive: boolean): Builder {
  return ([first, second], offset) => {
    const left = expectKind(first!, "boolean");
    const right = expectKind(second!, "boolean");
    return term("boolean", offset, (row) => {
      const a = left(row);
      if (a === decisive) return decisive;
      const b = right(row);
      return b === decisive || a !== null ? b : null;
    });
  };
}

export const isNull: Builder = ([operand], offset) => {
  const { evaluate } = operand!;
  return term("boolean", offset, (row) => evaluate(row) === null);
};

export const between: Builder = (operands, offset) => {
  const [subject, low, high] = unify(operands) as [Term, Term, Term];
  const order = orderFor(subject.kind);
  return term("boolean", offset, (row) => {
    const value = subject.evaluate(row);
    if (value === null) return null;
    const least = low.evaluate(row);
    if (least !== null && order(value, least) < 0) return false;
    const greatest = high.evaluate(row);
    if (greatest !== null && order(value, greatest) > 0) return false;
    return least === null || greatest === null ? null : true;
  });
};

export const inList: Builder = (operands, offset) => {
  const [subject, ...items] = unify(operands) as [Term, ...Term[]];
  if (subject.kind !== "fraction" && items.every((item) => item.constant)) {
    const members = new Set(items.map((item) => item.evaluate(0)));
    const otherwise = members.has(null) ? null : false;
    const evaluate = unary(subject.evaluate, (value) => members.has(value) || otherwise);
    return term("boolean", offset, evaluate);
  }
  const equals = equalityFor(subject.kind);
  return term("boolean", offset, (row) => {
    const value = subject.evaluate(row);
    if (value === null) return null;
    let otherwise: false | null = false;
    for (const item of items) {
      const member = item.evaluate(row);
      if (member === null) otherwise = null;
      else if (equals(value, member)) return true;
    }
    return otherwise;
  });
};
