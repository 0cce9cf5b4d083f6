// Reads what one header or trailer line states: a date, a number, a source, counts and totals.
import { type EntitySpec, findColumn } from "../../spec/entity-spec.js";
import { type PatternPart, partsOf } from "../../spec/line-pattern.js";
import { datePatternSource } from "../../values/date-format.js";
import { escapeRegExp } from "../../values/text.js";
import { statedDigits } from "../mainframe/stated-numbers.js";
import { withoutPadding } from "../text/fields.js";
import { wildcardExpression } from "../wildcards.js";

export interface Line {
  line: number;
  text: string;
}

interface Place {
  by: "manifest" | "header" | "trailer";
  line: number | null;
}

export interface StatedCount extends Place {
  /** The stated number, less `moreLines`. */
  count: number;
  moreLines?: number;
  /** Patterns of other lines that the number includes. */
  alsoLines?: string[];
}

export interface StatedTotal extends Place {
  column: string;
  total: string;
}

/** One of the things that tell a delivery from the others, as the line spells it. */
export type Label = Place & { text: string } & ({ kind: "date"; format: string } | { kind: "seq" | "source" });

export interface Stated {
  counts: StatedCount[];
  totals: StatedTotal[];
  labels: Label[];
}

/** Null where the line does not fit. */
export type LineReader = (line: Line) => Stated | null;

/** Bounds the work of matching. A line may be longer by what its pattern's widths take. */
const LONGEST_LINE = 500;

const ANY_SOURCE = ".+?";
const FREE = {
  count: String.raw` *(\d{1,3}(?:[,. ]\d{3})+|\d+) *`,
  sum: String.raw` *([-+(]?[.,]?\d(?:[\d., ]*\d)?[-)]?) *`,
  seq: String.raw` *(\d{1,15}) *`,
};

/** With no width, a total may still end in an overpunched sign. */
const STORED_SUM = String.raw` *([-+]?[\d.,]+[-+{}A-Rp-y]?) *`;

export const together = (all: Stated[]): Stated => ({
  counts: all.flatMap(({ counts }) => counts),
  totals: all.flatMap(({ totals }) => totals),
  labels: all.flatMap(({ labels }) => labels),
});

const widthOf = (part: PatternPart): number => ("width" in part && part.width) || 0;

function expressionOf(parts: PatternPart[], sources: string) {
  // Where places are counted, each space counts.
  const isExact = parts.some(widthOf);
  const spaced = (source: string) => (isExact ? source : ` *${source} *`);
  const pieces = parts.map((part) => {
    const width = widthOf(part);
    if (part.kind === "text") return isExact ? escapeRegExp(part.text) : escapeRegExp(part.text).replace(/ +/g, " +");
    if (part.kind === "*" || part.kind === "unknown") return ".*?";
    if (part.kind === "any") return `.{${width}}`;
    if (part.kind === "date") return spaced(`(${datePatternSource(part.format)})`);
    if ("stored" in part && part.stored) return width > 0 ? `(.{${width}})` : STORED_SUM;
    if (width > 0) return part.kind === "count" || part.kind === "seq" ? `([ 0-9]{${width}})` : `(.{${width}})`;
    return part.kind === "source"
      ? sources === ANY_SOURCE
        ? `(${sources})`
        : spaced(`(${sources})`)
      : FREE[part.kind];
  });
  const wildcards = parts.filter((part) => part.kind !== "text" && part.kind !== "date" && !widthOf(part)).length;
  // Spreadsheets pad a short line with separators.
  return wildcardExpression(`^${isExact ? "" : " *"}${pieces.join("")}[ |,;\\t]*$`, wildcards);
}

function statedIn(found: string[], parts: PatternPart[], place: Place, spec: EntitySpec): Stated | null {
  const stated = together([]);
  let group = 0;
  for (const part of parts) {
    if (part.kind === "text" || part.kind === "*" || part.kind === "any" || part.kind === "unknown") continue;
    const stored = "stored" in part && part.stored && (part.width ? part.stored : "zoned");
    const text = stored ? statedDigits(found[++group]!, stored, spec) : found[++group]!.trim();
    if (stored && part.kind === "count" && !/^\+?\d+$/.test(text)) return null;
    if (text === "" || ((part.kind === "count" || part.kind === "seq") && part.width && text.includes(" ")))
      return null;
    if (part.kind === "sum") stated.totals.push({ ...place, column: part.column, total: text });
    else if (part.kind === "date") stated.labels.push({ ...place, text, kind: "date", format: part.format });
    else if (part.kind !== "count") stated.labels.push({ ...place, text, kind: part.kind });
    else {
      const { moreLines, alsoLines } = part;
      stated.counts.push({ ...place, count: Number(text.replace(/\D/g, "")) - moreLines, moreLines, alsoLines });
    }
  }
  return stated;
}

function lineReader(pattern: string, by: Place["by"], spec: EntitySpec): LineReader {
  const parts = partsOf(pattern, spec.columns).map((part) =>
    part.kind === "sum" ? { ...part, stored: part.stored ?? findColumn(spec.columns, part.column)?.stored } : part,
  );
  // A listed source comes first, since it may hold the character that follows it in the pattern.
  const listed = parts.some(({ kind }) => kind === "source")
    ? spec.sources?.toSorted((a, b) => b.length - a.length).map(escapeRegExp)
    : undefined;
  const expressions = [...(listed ? [listed.join("|")] : []), ANY_SOURCE].map((sources) =>
    expressionOf(parts, sources),
  );
  const widths = parts.reduce((sum, part) => sum + widthOf(part), 0);
  const longest = LONGEST_LINE + widths;
  const initial = /^[ "]*([!#-~])/.exec(parts[0]?.kind === "text" ? parts[0].text : "")?.[1]?.toUpperCase();

  return ({ line, text }) => {
    // Each skipped line of a file is tried as a trailer, and nearly all differ in their first character.
    if (initial !== undefined && /[^ "]/.exec(text)?.[0].toUpperCase() !== initial) return null;
    const bare = withoutPadding(text);
    if (bare.length > longest && parts.at(-1)?.kind !== "*") return null;
    // Editors drop the spaces that end a line, and spreadsheets add quotes.
    const spellings = [text, bare.replaceAll('"', ""), ...(widths > 0 ? [text + " ".repeat(widths)] : [])];
    for (const expression of expressions) {
      for (const spelling of spellings) {
        const found = expression.exec(spelling.slice(0, longest));
        const stated = found && statedIn(found, parts, { by, line }, spec);
        if (stated) return stated;
      }
    }
    return null;
  };
}

/** One for each of the spec's header lines, or of its trailer lines. */
export function lineReaders(spec: EntitySpec, by: "header" | "trailer"): LineReader[] {
  return (spec.manifest?.[by] ?? []).map((pattern) => lineReader(pattern, by, spec));
}
