import { dateOfDay, dayNumber } from "../values/dates.js";
import { MAX_PRECISION } from "../values/number-range.js";
import { Refusal } from "../values/problem.js";
import { expectKind, numeric, unify, wholeNumber } from "./convert.js";
import { ExpressionError } from "./expression-error.js";
import { powerOfTen, roundedQuotient, type Fraction } from "./fraction.js";
import { binary, constant, term, unary, type Builder, type Evaluate, type Term } from "./term.js";

const MOST_DECIMALS = 10 * MAX_PRECISION;
const DIVISION_BY_ZERO = new Refusal(
  "division by zero",
  "The expression divides by zero. Correct the divisor, or write nullif(divisor, 0) to get NULL instead.",
);
const OFF_THE_CALENDAR = new Refusal("no such date", "The expression gives a date outside the years 0001 to 9999.");

const unitsOf = (operand: Term) => operand.evaluate as Evaluate<bigint>;

function nonZero(divisor: bigint): bigint {
  if (divisor === 0n) throw DIVISION_BY_ZERO;
  return divisor;
}

function onFractions([left, right]: Term[], offset: number, operate: (a: Fraction, b: Fraction) => Fraction): Term {
  return term("fraction", offset, binary(expectKind(left!, "fraction"), expectKind(right!, "fraction"), operate));
}

/** An operator that works on two numbers over one denominator. */
function aligned(operate: (a: bigint, b: bigint) => bigint): Builder {
  return (operands, offset) => {
    const [left, right] = unify(operands.map(numeric)) as [Term, Term];
    if (left.kind === "number")
      return term("number", offset, binary(unitsOf(left), unitsOf(right), operate), left.scale);
    return onFractions([left, right], offset, (a, b) => ({
      top: operate(a.top * b.bottom, b.top * a.bottom),
      bottom: a.bottom * b.bottom,
    }));
  };
}

function daysLater(date: Term, days: Term, direction: 1 | -1, offset: number): Term {
  const move = (from: string, count: number) => {
    const moved = dateOfDay(dayNumber(from) + direction * count);
    if (moved === null) throw OFF_THE_CALENDAR;
    return moved;
  };
  return term("date", offset, binary(expectKind(date, "date"), wholeNumber(days), move));
}

export const add: Builder = (operands, offset) => {
  const [left, right] = operands as [Term, Term];
  if (left.kind === "date") return daysLater(left, right, 1, offset);
  if (right.kind === "date") return daysLater(right, left, 1, offset);
  if (left.kind === "text" && right.kind === "text") throw new ExpressionError('Join text with "||", not "+".', offset);
  return aligned((a, b) => a + b)(operands, offset);
};

export const subtract: Builder = (operands, offset) => {
  const [left, right] = operands as [Term, Term];
  if (right.kind === "date" || (left.kind === "date" && right.readAs)) {
    const daysBetween = (a: string, b: string) => BigInt(dayNumber(a) - dayNumber(b));
    return term("number", offset, binary(expectKind(left, "date"), expectKind(right, "date"), daysBetween));
  }
  return left.kind === "date" ? daysLater(left, right, -1, offset) : aligned((a, b) => a - b)(operands, offset);
};

export const remainder = aligned((a, b) => a % nonZero(b));

export const multiply: Builder = (operands, offset) => {
  const [left, right] = operands.map(numeric) as [Term, Term];
  if (left.kind === "fraction" || right.kind === "fraction") {
    return onFractions(operands, offset, (a, b) => ({ top: a.top * b.top, bottom: a.bottom * b.bottom }));
  }
  const scale = left.scale + right.scale;
  if (scale > MOST_DECIMALS) {
    throw new ExpressionError(`This product has more than ${MOST_DECIMALS} decimals. Use round() on a part.`, offset);
  }
  const product = binary(unitsOf(left), unitsOf(right), (a, b) => a * b);
  return term("number", offset, product, scale);
};

export const divide: Builder = (operands, offset) =>
  onFractions(operands, offset, (a, b) => {
    const top = a.top * b.bottom;
    const bottom = a.bottom * nonZero(b.top);
    return bottom < 0n ? { top: -top, bottom: -bottom } : { top, bottom };
  });

/** An operator that changes only a number's sign. */
function signed(operate: (units: bigint) => bigint): Builder {
  return ([operand], offset) => {
    const number = numeric(operand!);
    if (number.kind === "fraction") {
      const evaluate = unary(expectKind(number, "fraction"), ({ top, bottom }) => ({ top: operate(top), bottom }));
      return term("fraction", offset, evaluate);
    }
    const evaluate = unary(unitsOf(number), operate);
    return number.constant
      ? constant("number", offset, evaluate(0), number.scale)
      : term("number", offset, evaluate, number.scale);
  };
}

export const negate = signed((units) => -units);
export const abs = signed((units) => (units < 0n ? -units : units));

const BAD_PLACES = new Refusal(
  "bad number of decimals",
  `round() takes -${MAX_PRECISION} to ${MAX_PRECISION} decimals.`,
);
const POWERS = Array.from({ length: MAX_PRECISION + 1 }, (_, power) => powerOfTen(power));

/** The rounded value, scaled by `places`, or by 0 where that is negative. */
function roundFraction({ top, bottom }: Fraction, places: number): bigint {
  const step = POWERS[Math.abs(places)];
  if (step === undefined) throw BAD_PLACES;
  return places < 0 ? roundedQuotient(top, bottom * step) * step : roundedQuotient(top * step, bottom);
}

function roundToFixed(number: Term, places: number): Evaluate<bigint> {
  if (number.kind === "fraction" || places < 0) {
    return unary(expectKind(number, "fraction"), (value) => roundFraction(value, places));
  }
  if (places >= number.scale) return expectKind(number, "number", places);
  const step = powerOfTen(number.scale - places);
  return unary(unitsOf(number), (units) => roundedQuotient(units, step));
}

export const round: Builder = ([operand, decimals], offset) => {
  const number = numeric(operand!);
  const placesOf = decimals ? wholeNumber(decimals) : () => 0;
  const places = !decimals || decimals.constant ? placesOf(0) : null;
  if (places !== null) {
    if (Math.abs(places) > MAX_PRECISION) throw new ExpressionError(BAD_PLACES.message, decimals!.offset);
    return term("number", offset, roundToFixed(number, places), Math.max(places, 0));
  }
  // Each row has its own number of decimals (its currency's, say), so the result has no one scale.
  const evaluate = binary(expectKind(number, "fraction"), placesOf, (value, count) => ({
    top: roundFraction(value, count),
    bottom: POWERS[Math.max(count, 0)]!,
  }));
  return term("fraction", offset, evaluate);
};
