import { DOUBLE_DIGITS, POWERS_OF_TEN } from "../column-type.js";
import { numberRange } from "../number-range.js";
import { Refusal } from "../problem.js";
import type { DoubtChecks, SpeltColumn } from "../reading.js";
import { readScientific } from "./exponent.js";
import { notAValue } from "./not-a-value.js";
import {
  ambiguous,
  lostDigits,
  maybeImplied,
  notANumber,
  tooLarge,
  tooManyDecimals,
  wrongMark,
} from "./number-advice.js";

type Mark = "." | ",";

interface Digits {
  whole: string;
  fraction: string;
  /** Whether a mark or an exponent says where the decimals start. */
  isMarked: boolean;
}

const MINUS = 45;
/** From this scale on, three decimals are everyday values, so a point cannot be doubted. */
export const POINT_ONLY_SCALE = 3;
/** Far past any padded or grouped number; it bounds the work done on junk. */
export const LONGEST_NUMBER = 1000;

const SIGNED = /^([-+−(]?)\s?([\d.,](?:[\d.,'’\s]*[\d.,])?)\s?([-+−)]?)$/;
const NEGATIVE_BY_SIGNS: Record<string, boolean> = { "": false, "+": false, "-": true, "−": true, "()": true };
/** Threes under one separator, or lakhs and crores (`12,34,567`). */
const GROUPED = /^(?:[1-9]\d{0,2}([.,'’ \u00a0\u2009\u202f])\d{3}(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})$/;
const THOUSANDS_OR_DECIMALS = /^(?!0+[.,])\d{1,3}[.,]\d{3}$/;

function splitAtMark(body: string, mark: Mark): Digits | undefined {
  const at = body.indexOf(mark);
  const whole = at < 0 ? body : body.slice(0, at);
  const fraction = at < 0 ? "" : body.slice(at + 1);
  if (body === mark || /\D/.test(fraction)) return undefined;
  if (!/\D/.test(whole)) return { whole, fraction, isMarked: at >= 0 };
  return GROUPED.test(whole) ? { whole: whole.replace(/\D/g, ""), fraction, isMarked: at >= 0 } : undefined;
}

function readDigits(text: string, body: string, column: SpeltColumn): Digits | Refusal {
  const { type, scale = 0, decimalMark: stated } = column;
  if (!stated && THOUSANDS_OR_DECIMALS.test(body) && (scale < POINT_ONLY_SCALE || body.includes(","))) {
    return ambiguous(text, body);
  }
  const digits = splitAtMark(body, stated ?? ".");
  if (digits) return digits;
  const other = stated === "," ? "." : ",";
  const otherwise = splitAtMark(body, other);
  if (!otherwise) return notANumber(text, column);
  return !stated && scale < POINT_ONLY_SCALE
    ? otherwise
    : wrongMark(text, stated, type === "float" ? type : POINT_ONLY_SCALE);
}

export function readNumber(text: string, column: SpeltColumn): (Digits & { negative: boolean }) | Refusal {
  const { decimalMark } = column;
  const [, before, body, after] = SIGNED.exec(text) ?? [];
  const negative = NEGATIVE_BY_SIGNS[`${before}${after}`];
  if (body !== undefined && negative !== undefined) {
    const digits = readDigits(text, body, column);
    if (digits instanceof Refusal) return digits;
    return { whole: digits.whole, fraction: digits.fraction, isMarked: digits.isMarked, negative };
  }
  const scientific = readScientific(text);
  if (!scientific) return notANumber(text, column);
  if (!scientific.digits) return lostDigits(text);
  if (decimalMark && scientific.mark && scientific.mark !== decimalMark)
    return wrongMark(text, decimalMark, POINT_ONLY_SCALE);
  return { ...scientific.digits, isMarked: true, negative: scientific.negative };
}

function anySpellingParser(column: SpeltColumn, checks: DoubtChecks): (text: string) => bigint | Refusal {
  const { scale = 0, impliedDecimals, extraDigits } = column;
  const { least, greatest } = numberRange(column);
  return (padded) => {
    const text = padded.trim();
    if (text.length > LONGEST_NUMBER) return notAValue(text, "a number", () => "It is far too long for one.");
    const number = readNumber(text, column);
    if (number instanceof Refusal) return number;
    const { whole, isMarked, negative } = number;
    if (!isMarked && checks.refusesZeroPadded && /^0+[1-9]/.test(whole)) {
      return maybeImplied(text, negative ? -BigInt(whole) : BigInt(whole), scale);
    }
    const fraction = number.fraction.replace(/0+$/, "");
    if (fraction.length > scale && !extraDigits) return tooManyDecimals(text, column, fraction.length);
    const decimals = impliedDecimals && !isMarked ? "" : fraction.slice(0, scale).padEnd(scale, "0");
    const roundsUp = extraDigits === "round" && fraction.charAt(scale) >= "5";
    const size = BigInt(whole + decimals) + (roundsUp ? 1n : 0n);
    const units = negative ? -size : size;
    return units < least || units > greatest ? tooLarge(text, column, String(size).length) : units;
  };
}

export function numberParser(column: SpeltColumn, checks: DoubtChecks): (text: string) => bigint | Refusal {
  const scale = column.scale ?? 0;
  const markCode = (column.decimalMark ?? ".").charCodeAt(0);
  const wholeDigits = Math.min(column.precision ?? DOUBLE_DIGITS, DOUBLE_DIGITS) - scale;
  const parseAnySpelling = anySpellingParser(column, checks);
  const needsMark = column.impliedDecimals || checks.refusesZeroPadded;
  // Nearly every value is plain digits that a double holds exactly: those take one scan and no strings.
  return (text) => {
    const start = text.charCodeAt(0) === MINUS ? 1 : 0;
    let units = 0;
    let markAt = -1;
    for (let at = start; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code >= 48 && code <= 57) units = units * 10 + (code - 48);
      else if (code === markCode && markAt < 0) markAt = at;
      else return parseAnySpelling(text);
    }
    const whole = (markAt < 0 ? text.length : markAt) - start;
    const decimals = markAt < 0 ? 0 : text.length - markAt - 1;
    if (whole === 0 || whole > wholeDigits || decimals > scale || (needsMark && markAt < 0))
      return parseAnySpelling(text);
    units *= POWERS_OF_TEN[scale - decimals]!;
    return BigInt(start === 1 ? -units : units);
  };
}
