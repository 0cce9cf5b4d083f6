// A type-checked part of an expression, and the two ways of building one on others.
import { powerOfTen, type Fraction } from "./fraction.js";

/** What a term of each kind evaluates to, NULL aside. */
export interface Results {
  number: bigint;
  fraction: Fraction;
  text: string;
  date: string;
  time: string;
  timestamp: string;
  boolean: boolean;
  null: never;
}

export type Kind = keyof Results;
export type MomentKind = "date" | "time" | "timestamp";
export type Result = Results[Kind];
export type Evaluate<T = Result> = (row: number) => T | null;

export interface Shape {
  kind: Kind;
  /** The decimals of a `number`; 0 for other kinds. */
  scale: number;
}

export interface Term extends Shape {
  evaluate: Evaluate;
  offset: number;
  /** Set for a literal, whose `evaluate` needs no row and cannot fail. */
  constant?: boolean;
  /** Set for text that is all literals, which can stand for a date, time or timestamp. */
  readAs?(kind: MomentKind): Term;
}

/** Checks the operands of one operator or function, and gives its term. */
export type Builder = (operands: Term[], offset: number) => Term;

export function term(kind: Kind, offset: number, evaluate: Evaluate, scale = 0): Term {
  return { kind, scale, offset, evaluate };
}

export function constant(kind: Kind, offset: number, value: Result | null, scale = 0): Term {
  return { kind, scale, offset, evaluate: () => value, constant: true };
}

export function rescaled(units: Evaluate<bigint>, by: number): Evaluate<bigint> {
  const factor = powerOfTen(by);
  return unary(units, (value) => value * factor);
}

/** NULL in, NULL out. */
export function unary<A, R>(operand: Evaluate<A>, operate: (a: A) => R | null): Evaluate<R> {
  return (row) => {
    const a = operand(row);
    return a === null ? null : operate(a);
  };
}

/** NULL in, NULL out. After a NULL on the left, the right is not evaluated. */
export function binary<A, B, R>(left: Evaluate<A>, right: Evaluate<B>, operate: (a: A, b: B) => R | null): Evaluate<R> {
  return (row) => {
    const a = left(row);
    if (a === null) return null;
    const b = right(row);
    return b === null ? null : operate(a, b);
  };
}
