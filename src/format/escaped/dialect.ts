// The dialects that the ordinary tokenizer cannot read: those with an escape, or a separator longer than a byte.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { escapeRegExp } from "../../values/text.js";
import { type Dialect, NONE } from "../text/tokenizer.js";
import { type Syntax, tokenizeEscaped } from "./tokenizer.js";

export interface Escaping extends Pick<Syntax, "style" | "fileHasQuotes"> {
  escape: string;
}

/** Every head has this much, however its file was packed. */
const SEARCHED_BYTES = 2 ** 20;

/** `head` is the top of a file's body, as UTF-8. */
export function escapingOf(
  { escape, escapeStyle: style, quote, delimiter }: Pick<EntitySpec, "escape" | "escapeStyle" | "quote" | "delimiter">,
  head?: Buffer,
): Escaping | undefined {
  if (escape === undefined) return undefined;
  if (style || quote === null || !head) return { escape, style, fileHasQuotes: false };
  const separator = delimiter === undefined ? "[|,;\\t]" : escapeRegExp(delimiter);
  const text = head.toString("utf8", 0, SEARCHED_BYTES).replace(new RegExp(`${escapeRegExp(escape)}.`, "gs"), "_");
  return { escape, style, fileHasQuotes: new RegExp(`(^|\\n|${separator})${escapeRegExp(quote)}`).test(text) };
}

export function isEscaped(delimiter: string, escaping: Escaping | undefined): boolean {
  return escaping !== undefined || Buffer.byteLength(delimiter) > 1;
}

export function escapedDialect(delimiter: string, quote: string | null, escaping: Escaping | undefined): Dialect {
  const syntax: Syntax = {
    separator: Buffer.from(delimiter),
    quote: quote?.charCodeAt(0) ?? NONE,
    escape: escaping?.escape.charCodeAt(0) ?? NONE,
    style: escaping?.style,
    fileHasQuotes: escaping?.fileHasQuotes ?? false,
  };
  return {
    delimiter: syntax.separator.length === 1 ? syntax.separator[0]! : NONE,
    quote: syntax.quote,
    escape: escaping && syntax.escape,
    tokenize: (bytes, line, last, most, arena) => tokenizeEscaped(bytes, syntax, line, last, most, arena),
  };
}

/** The runs of signs in a line that could be a longer separator, the commonest first. */
export function longerSeparatorsIn(line: string): string[] {
  const counts = new Map<string, number>();
  for (const [run] of line.matchAll(/(?:[~^*!|#@$%&;:,<>{}¦§¬þ]|[^\P{Cc}\r\n\0])+/gu))
    counts.set(run, (counts.get(run) ?? 0) + 1);
  const runs = [...counts].sort((a, b) => b[1] - a[1]).map(([run]) => run);
  return runs.filter((run) => Buffer.byteLength(run) > 1 && run.length <= 8).slice(0, 3);
}
