// What a column's values would be as numbers, under each decimal mark that can read them all.
import { DOUBLE_DIGITS } from "../values/column-type.js";
import { valueParser } from "../values/parse.js";

export type Mark = "." | ",";

export interface NumberReading {
  mark: Mark;
  wholeDigits: number;
  scale: number;
  /** Near enough to tell which column a trailer's total belongs to. */
  sum: number;
  /** Whether any value has a point or a comma, so that the mark matters. */
  punctuated: boolean;
}

const [POINT, COMMA, ZERO] = [0x2e, 0x2c, 0x30];
const FINE_SCALE = 19;
/** A leading zero, or a telephone number's plus, marks a code: as a number it would lose them. */
const CODE = /^(?:[-+(]?0\d|\+\d[\d ]{6,}$)/;
const PLAIN = { ".": /^-?\d+(?:\.\d+)?$/, ",": /^-?\d+(?:,\d+)?$/ };
const parserFor = (decimalMark: Mark) =>
  valueParser({ type: "decimal", precision: 38, scale: FINE_SCALE, decimalMark });
const PARSERS = { ".": parserFor("."), ",": parserFor(",") };

export function numberReadings(): NumberReading[] {
  return ([".", ","] as const).map((mark) => ({ mark, wholeDigits: 0, scale: 0, sum: 0, punctuated: false }));
}

/** The number that text spells with this mark, or null. */
export function numberIn(text: string, mark: Mark): number | null {
  if (PLAIN[mark].test(text)) return Number(mark === "." ? text : text.replace(",", "."));
  const units = PARSERS[mark](text);
  return typeof units === "bigint" ? Number(units) / 10 ** FINE_SCALE : null;
}

/** Whether text spells this sum, as nearly as doubles can tell. */
export function isSum(text: string, { mark, sum }: Pick<NumberReading, "mark" | "sum">): boolean {
  const stated = numberIn(text, mark);
  return stated !== null && sum !== 0 && Math.abs(stated - sum) <= Math.abs(sum) * 1e-11;
}

/** The digits before and after the mark of a number that has an exponent, once it is written out. */
function digitsWrittenOut(text: string, mark: Mark): [whole: number, scale: number] {
  const digits = String(PARSERS[mark](text))
    .replace("-", "")
    .padStart(FINE_SCALE + 1, "0");
  return [digits.length - FINE_SCALE, digits.slice(-FINE_SCALE).replace(/0+$/, "").length];
}

/** Returns false if the value is no number in this reading. */
export function addNumber(reading: NumberReading, text: string): boolean {
  const mark = reading.mark.charCodeAt(0);
  let whole = 0;
  let scale = -1;
  let units = 0;
  let punctuated = false;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === POINT || code === COMMA) punctuated = true;
    if (code === mark) scale = scale < 0 ? 0 : NaN;
    if (code < ZERO || code > ZERO + 9) continue;
    units = 10 * units + code - ZERO;
    if (scale < 0) whole++;
    else scale++;
  }
  // Most values are a few digits, with or without a mark between them, and need no closer look.
  const isPlain =
    text[0] !== "0" && whole > 0 && scale !== 0 && whole + scale + 1 === text.length && text.length <= DOUBLE_DIGITS;
  const value = isPlain ? units / 10 ** Math.max(scale, 0) : CODE.test(text) ? null : numberIn(text, reading.mark);
  if (value === null) return false;
  if (!isPlain && /e/i.test(text)) [whole, scale] = digitsWrittenOut(text, reading.mark);
  reading.punctuated ||= punctuated;
  reading.wholeDigits = Math.max(reading.wholeDigits, whole);
  reading.scale = Math.max(reading.scale, scale);
  reading.sum += value;
  return true;
}
