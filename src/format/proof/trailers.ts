// A file's last lines, where its spec says that they hold a count, totals or nothing of note.
import { type Problem, problem } from "../../values/problem.js";
import { escapeRegExp } from "../../values/text.js";
import { excerpt, tokenText, withoutPadding } from "../text/fields.js";
import { lastRecords } from "../text/token-stream.js";
import type { Tokens } from "../text/tokenizer.js";
import { wildcardExpression } from "../wildcards.js";

export interface StatedCount {
  count: number;
  by: "manifest" | "trailer";
  line: number | null;
}

export interface StatedTotal {
  column: string;
  total: string;
  by: "manifest" | "trailer";
  line: number | null;
}

export interface Trailers {
  /** The first trailer's place among the tokens. */
  first: number;
  counts: StatedCount[];
  totals: StatedTotal[];
}

const PLACEHOLDER = /(\*+|\{count\}|\{sum:[^}]+\})/;
const LONGEST_TRAILER = 500;

export function summedColumns(patterns: string[]): string[] {
  return patterns.flatMap((pattern) => [...pattern.matchAll(/\{sum:([^}]+)\}/g)].map(([, column]) => column!.trim()));
}

function expression(pattern: string) {
  const pieces = pattern.split(PLACEHOLDER).map((part, at) => {
    if (at % 2 === 0) return escapeRegExp(part).replace(/ +/g, " +");
    if (part.startsWith("*")) return ".*?";
    return part === "{count}"
      ? String.raw` *(\d{1,3}(?:[,. ]\d{3})+|\d+) *`
      : String.raw` *([-+(]?[.,]?\d(?:[\d., ]*\d)?[-)]?) *`;
  });
  // Spreadsheets pad a short line with separators.
  return wildcardExpression(`^ *${pieces.join("")}[ |,;\\t]*$`, (pieces.length - 1) / 2);
}

/** Reads the last records of the last piece. The problem says that they are not the trailers. */
export function readTrailers(tokens: Tokens, patterns: string[], delimiter: number): Trailers | Problem {
  const records = lastRecords(tokens, patterns.length, delimiter);
  const trailers: Trailers = { first: records[0] ?? tokens.count, counts: [], totals: [] };
  for (let back = 1; back <= patterns.length; back++) {
    const pattern = patterns.at(-back)!;
    const record = records.at(-back);
    const line = record === undefined ? null : tokens.lines[record]!;
    const text = record === undefined ? "" : tokenText(tokens, record);
    const bare = withoutPadding(text);
    const spellings = bare.length > LONGEST_TRAILER ? [] : [text.slice(0, LONGEST_TRAILER), bare.replaceAll('"', "")];
    const found = spellings.map((spelling) => expression(pattern).exec(spelling)).find(Boolean);
    if (!found || line === null) {
      const finding = line === null ? "but has too few lines" : `but has "${excerpt(text)}" there`;
      const message = `The file should end with the trailer "${pattern}", ${finding}. It was probably cut short: ask for it again.`;
      return problem("count-mismatch", message, { line, cause: "no trailer" });
    }
    const placeholders = pattern.split(PLACEHOLDER).filter((part, at) => at % 2 === 1 && !part.startsWith("*"));
    placeholders.forEach((placeholder, at) => {
      const stated = found[at + 1]!;
      const [column] = summedColumns([placeholder]);
      if (column === undefined) trailers.counts.push({ count: Number(stated.replace(/\D/g, "")), by: "trailer", line });
      else trailers.totals.push({ column, total: stated, by: "trailer", line });
    });
  }
  return trailers;
}
