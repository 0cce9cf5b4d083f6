// Something unusual about a file, and the words for it.
import { problem, type Problem } from "../../values/problem.js";
import type { Damage } from "../../values/profile.js";
import { quoted } from "../../values/text.js";
import { number } from "../../values/words.js";

export interface Finding {
  column: string | null;
  /** As in a `Problem`. */
  cause: string;
  /** It quotes no value. */
  sentence: string;
  /** These do. */
  examples: string[];
  /** Whether it is a known kind of damage, in enough rows to stop the file. */
  isDamage: boolean;
}

/** Damage stops a file from this many rows on, and any other change is a mass change. */
export const MANY_ROWS = 100;
/** A feed has a past to compare with from this many loads on, and one that may stop a file from the second number. */
export const LOADS_TO_WARN = 5;
export const LOADS_TO_STOP = 20;
export const MOST_EXAMPLES = 3;

export const MASS_CHANGE = "mass change";

export const CAUSES: Record<Damage, string> = {
  swapped: "swapped with another column",
  emptied: "emptied",
  exchanged: "day and month exchanged",
  scaled: "scaled",
  unpadded: "leading zeros lost",
  garbled: "garbled",
};

export const QUESTIONS: Record<Damage, string> = {
  swapped: "are the columns swapped?",
  emptied: "was the column left out of the extract?",
  exchanged: "has the date format changed?",
  scaled: "has the unit changed?",
  unpadded: "has the file been through a spreadsheet?",
  garbled: "was the text read in a wrong encoding on its way?",
};

/** To two digits. */
export const roughly = (count: number): string => number(Number(Math.round(count).toPrecision(2)));

export const percent = (share: number): string => `${Math.round(100 * share)}%`;

export const shown = (value: string | null): string => (value === null ? "NULL" : quoted(value));

/** `100 times`, or `1/100 of`. */
export const timesInWords = (power: number): string =>
  power > 0 ? `${number(10 ** power)} times` : `1/${number(10 ** -power)} of`;

const BEFORE_EXAMPLES = " For example, ";

export const withoutExamples = (message: string): string => message.split(BEFORE_EXAMPLES)[0]!;

export function problemOf({ column, cause, sentence, examples }: Finding, stops: boolean): Problem {
  const message = examples.length > 0 ? `${sentence}${BEFORE_EXAMPLES}${examples.join("; ")}.` : sentence;
  return problem("unusual", message, { column, cause, ...(!stops && { level: "warn" }) });
}
