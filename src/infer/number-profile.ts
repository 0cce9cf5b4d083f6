// What a column's values would be as numbers, under each decimal mark that can read them all.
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

/** Returns false if the value is no number in this reading. */
export function addNumber(reading: NumberReading, text: string): boolean {
  const value = CODE.test(text) ? null : numberIn(text, reading.mark);
  if (value === null) return false;
  let whole = 0;
  let scale = -1;
  for (let at = 0; at < text.length; at++) {
    const character = text[at]!;
    if (character === "." || character === ",") reading.punctuated = true;
    if (character === reading.mark) scale = 0;
    else if (character < "0" || character > "9") continue;
    else if (scale < 0) whole++;
    else scale++;
  }
  reading.wholeDigits = Math.max(reading.wholeDigits, whole);
  reading.scale = Math.max(reading.scale, scale);
  reading.sum += value;
  return true;
}
