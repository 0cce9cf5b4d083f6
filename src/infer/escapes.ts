// Tells, from the top of a file, whether its backslashes are escapes, and of which style.
import { escapingOf } from "../format/escaped/dialect.js";
import { dialectOf, isBlank, widthOf } from "../format/text/fields.js";
import { tokenize } from "../format/text/tokenizer.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { escapeRegExp } from "../values/text.js";
import type { Head, Shape } from "./shape.js";

export type Escapes = Pick<EntitySpec, "quote" | "escape" | "escapeStyle">;

const escape = "\\";
const READINGS = {
  none: { quote: '"' },
  csv: { quote: '"', escape, escapeStyle: "csv" },
  text: { quote: '"', escape, escapeStyle: "text" },
  dump: { quote: null, escape },
} satisfies Record<string, Escapes>;

/** How many records are malformed under a reading. */
function trial({ head, whole }: Head, escapes: Escapes, shape: Shape) {
  const dialect = dialectOf(shape.delimiter, escapes.quote, escapingOf(escapes));
  const tokens = tokenize(head.subarray(shape.start), dialect, 1, whole);
  const widths = [shape.width, shape.paddedWidth];
  let faults = 0;
  for (let record = 0; record < tokens.count; record++) {
    if (isBlank(tokens, record, dialect.delimiter)) continue;
    if (tokens.faults.has(record) || tokens.plain?.badEscapes.has(record) || !widths.includes(widthOf(tokens, record)))
      faults++;
  }
  return { escapes, shape, faults, isQuoted: tokens.quoted };
}

/** Null where backslashes are ordinary characters, as far as the file shows. */
export function escapesIn(top: Head, shapeUnder: (escapes: Escapes) => Shape): Escapes | null {
  if (!top.head.includes(escape)) return null;
  const trials = Object.values(READINGS).map((escapes) => trial(top, escapes, shapeUnder(escapes)));
  // Any file reads without a fault as one column.
  if (trials.some(({ shape }) => shape.width > 1))
    for (const each of trials) if (each.shape.width === 1) each.faults = Infinity;
  const [none, csv, text, dump] = trials as [Trial, Trial, Trial, Trial];
  const fewest = Math.min(...trials.map(({ faults }) => faults));

  const { delimiter } = dump.shape;
  const [content, separator] = [top.head.toString(), escapeRegExp(delimiter)];
  const hasNull = new RegExp(`(^|${separator})\\\\N($|${separator})`, "m").test(content);
  const isMended = none.faults > fewest;
  if (csv.faults === fewest && isMended && !hasNull) return csv.escapes;
  // A Windows path may hold `\t` or `\n` too, but seldom in a file of tabs, and never only those and `\\`.
  const looksEscaped = isMended || hasNull || delimiter === "\t" || (!text.isQuoted && content.includes("\\\\"));
  if (!looksEscaped) return null;
  const isDump = text.faults > fewest || (!text.isQuoted && (delimiter === "\t" || isMended));
  if (dump.faults === fewest && isDump) return dump.escapes;
  if (text.faults === fewest) return text.escapes;
  return csv.faults === fewest && isMended ? csv.escapes : null;
}

type Trial = ReturnType<typeof trial>;
