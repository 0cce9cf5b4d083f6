// The type rules: which kinds meet, and the conversions between them, none of which loses anything.
import { scaledText } from "../values/canonical.js";
import { ExpressionError } from "./expression-error.js";
import { powerOfTen } from "./fraction.js";
import { constant, rescaled, term, unary } from "./term.js";
import type { Evaluate, Kind, Results, Shape, Term } from "./term.js";

const KIND_NAMES: Record<Kind, string> = {
  number: "a number",
  fraction: "a number",
  text: "text",
  date: "a date",
  time: "a time",
  timestamp: "a timestamp",
  boolean: "true or false",
  null: "NULL",
};

function mismatch(found: Term, wanted: Kind): ExpressionError {
  const names = [KIND_NAMES[found.kind], KIND_NAMES[wanted]];
  const quotesMayHelp = found.constant && names.includes("text") && !names.includes(KIND_NAMES.boolean);
  const advice = quotesMayHelp ? " Text and dates go in 'single quotes', and numbers do not." : "";
  return new ExpressionError(`Expected ${names[1]} here, but this is ${names[0]}.${advice}`, found.offset);
}

function conversion(from: Term, to: Shape): Evaluate {
  if (from.kind === "number") {
    const units = from.evaluate as Evaluate<bigint>;
    if (to.kind === "number" && to.scale > from.scale) return rescaled(units, to.scale - from.scale);
    const bottom = powerOfTen(from.scale);
    if (to.kind === "fraction") return unary(units, (top) => ({ top, bottom }));
  }
  if (from.kind === "date" && to.kind === "timestamp") return unary(from.evaluate, (date) => `${date} 00:00:00`);
  throw mismatch(from, to.kind);
}

function convert(from: Term, to: Shape): Term {
  if (from.kind === to.kind && from.scale === to.scale) return from;
  if (from.kind === "null") return { ...from, kind: to.kind, scale: to.scale };
  if (from.readAs && (to.kind === "date" || to.kind === "time" || to.kind === "timestamp")) return from.readAs(to.kind);
  const evaluate = conversion(from, to);
  return from.constant
    ? constant(to.kind, from.offset, evaluate(0), to.scale)
    : term(to.kind, from.offset, evaluate, to.scale);
}

/** The evaluator of a term that must be of this kind. A number needs a `scale` no less than its own. */
export function expectKind<K extends Kind>(from: Term, kind: K, scale = 0): Evaluate<Results[K]> {
  return convert(from, { kind, scale }).evaluate as Evaluate<Results[K]>;
}

/** A term that must be a number or a fraction. */
export function numeric(from: Term): Term {
  return from.kind === "fraction" ? from : convert(from, { kind: "number", scale: from.scale });
}

/** A term that must be a date or a timestamp. */
export function moment(from: Term): Term {
  return from.kind === "timestamp" ? from : convert(from, { kind: "date", scale: 0 });
}

/** A count, such as of days or characters. */
export function wholeNumber(from: Term): Evaluate<number> {
  if (numeric(from).kind === "fraction" || from.scale > 0) {
    throw new ExpressionError("Expected a whole number here, but this may have decimals. Use round(…).", from.offset);
  }
  return unary(expectKind(from, "number"), Number);
}

/** Any value in its canonical spelling. */
export function spelt(from: Term): Evaluate<string> {
  if (from.kind === "fraction") {
    const message =
      "A quotient or a float has no fixed number of decimals. To make text of it, use round(…, 2) or the like.";
    throw new ExpressionError(message, from.offset);
  }
  if (from.kind === "number") return unary(from.evaluate as Evaluate<bigint>, (units) => scaledText(units, from.scale));
  return from.kind === "text" ? expectKind(from, "text") : unary(from.evaluate, String);
}

function commonShape(terms: Term[]): Shape {
  const typed = terms.filter(({ kind }) => kind !== "null");
  const has = (kind: Kind) => typed.some((each) => each.kind === kind);
  // Literals follow the other terms, so that the error points at the literal.
  const leader = typed.find((each) => !each.constant && !each.readAs) ?? typed.find((each) => !each.readAs) ?? typed[0];
  if (leader?.kind === "number" && has("fraction")) return { kind: "fraction", scale: 0 };
  if (leader?.kind === "number") {
    return { kind: "number", scale: typed.reduce((most, { scale }) => Math.max(most, scale), 0) };
  }
  if (leader?.kind === "date" && has("timestamp")) return { kind: "timestamp", scale: 0 };
  return { kind: leader?.kind ?? "null", scale: 0 };
}

/** Brings terms that are compared, or chosen from, to one kind and scale. */
export function unify(terms: Term[], shape = commonShape(terms)): Term[] {
  return terms.map((each) => convert(each, shape));
}
