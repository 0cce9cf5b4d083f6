// A column's format as the steps by which `spelt-moments.ts` reads it from bytes.
import { formatParts, type FormatPart } from "../../values/date-format.js";
import { isEpoch } from "../../values/epoch.js";

/** The first six are also the places of their numbers in a moment. */
export const Step = {
  year: 0,
  month: 1,
  day: 2,
  hour: 3,
  minute: 4,
  second: 5,
  fraction: 6,
  half: 7,
  offset: 8,
  /** Either of two bytes. */
  byte: 9,
  /** The text may end here. */
  mayEnd: 10,
  /** The next step is taken only after a point. */
  ifPoint: 11,
} as const;

/** Three numbers for each step: what it is, then the least and most digits of a number, or the two bytes. */
export const STEP_WORDS = 3;

const byte = (one: string, other = one) => [Step.byte, one.charCodeAt(0), other.charCodeAt(0)];
const alone = (step: number) => [step, 0, 0];

const ISO_DATE = [[Step.year, 4, 4], byte("-"), [Step.month, 1, 2], byte("-"), [Step.day, 1, 2]].flat();
const CLOCK = [
  [[Step.hour, 1, 2], byte(":"), [Step.minute, 2, 2], alone(Step.mayEnd)],
  [byte(":"), [Step.second, 2, 2], alone(Step.ifPoint), [Step.fraction, 1, 9], alone(Step.offset)],
].flat(2);
/** What may follow a date whose format has no hour. */
const ANY_TIME = [...alone(Step.mayEnd), ...byte(" ", "T"), ...CLOCK];

function stepsOfPart(part: FormatPart, isLast: boolean): number[] | null {
  if (typeof part === "string") return /^[-/.:, T_]$/.test(part) ? byte(part) : null;
  const { field, digits } = part;
  if (field === "half" || (field === "offset" && isLast)) return alone(Step[field]);
  if (field === "weekday" || !digits || (field === "year" && digits.most < 4)) return null;
  return [Step[field], digits.least, digits.most];
}

/** Null for a format with names, a two-digit year, or words of its own. */
export function momentSteps(type: "time" | "timestamp", format: string | undefined): Int32Array | null {
  if (format === undefined) return Int32Array.from(type === "time" ? CLOCK : [...ISO_DATE, ...ANY_TIME]);
  if (isEpoch(format)) return null;
  const parts = formatParts(format);
  // The rules trim a value, so that it can never fit such a format.
  if (parts[0] === " " || parts.at(-1) === " ") return null;
  const steps = parts.map((part, at) => stepsOfPart(part, at === parts.length - 1));
  if (!steps.every((step) => step !== null)) return null;
  return Int32Array.from([...steps.flat(), ...(steps.some(([step]) => step === Step.hour) ? [] : ANY_TIME)]);
}
