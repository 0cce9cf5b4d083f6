// A pattern such as `dt={date:yyyy-MM-dd}/part-{part}*.csv`, as a matcher of names.
import { datePatternSource } from "../values/date-format.js";
import { escapeRegExp } from "../values/text.js";
import { wildcardExpression } from "./wildcards.js";

export const DEFAULT_DATE_FORMAT = "yyyyMMdd";
export const PLACEHOLDER = /(\*+|\{[a-z]+(?::[^}]*)?\})/;

/** What each placeholder stood for, by its kind, and the format of the date. */
export type Captures = Partial<Record<"name" | "date" | "source" | "seq" | "part" | "parts" | "format", string>>;

/** `{date:yyyyMMdd}` is of the kind `date`, with the argument `yyyyMMdd`. */
export function readPlaceholder(placeholder: string): { kind: string; argument?: string } {
  const [, kind = "*", argument] = /^\{([a-z]+)(?::([^}]+))?\}$/.exec(placeholder) ?? [];
  return { kind, argument };
}

function sourceOf(placeholder: string, sources: string): string {
  const { kind, argument } = readPlaceholder(placeholder);
  if (kind === "*") return "[^/]*?";
  if (kind === "any") return `[^/]{${argument}}`;
  if (kind === "name") return "([^/]+)";
  if (kind === "source") return `(${sources})`;
  if (kind === "date") return `(${datePatternSource(argument ?? DEFAULT_DATE_FORMAT)})`;
  return `(\\d{${argument ?? "1,15"}})`;
}

const matchers = new Map<string, (name: string) => Captures | null>();

/** `sources` and `ending` are parts of a regular expression. */
export function nameMatcher(pattern: string, { sources = "[^/]+?", ending = "" } = {}) {
  const key = [pattern, sources, ending].join("\0");
  if (!matchers.has(key)) matchers.set(key, compile(pattern, sources, ending));
  return matchers.get(key)!;
}

function compile(pattern: string, sources: string, ending: string): (name: string) => Captures | null {
  const pieces = pattern.normalize().split(PLACEHOLDER);
  const source = pieces.map((piece, at) => (at % 2 === 0 ? escapeRegExp(piece) : sourceOf(piece, sources))).join("");
  const placeholders = pieces.filter((_, at) => at % 2 === 1).map(readPlaceholder);
  const wildcards = placeholders.filter(({ kind }) => ["*", "source", "name"].includes(kind)).length;
  const groups = placeholders.filter(({ kind }) => kind !== "*" && kind !== "any");
  const format = groups.find(({ kind }) => kind === "date")?.argument ?? DEFAULT_DATE_FORMAT;
  const expression = wildcardExpression(`^${source}${ending}$`, wildcards);
  return (name) => {
    const found = expression.exec(name.normalize());
    return found && { format, ...Object.fromEntries(groups.map(({ kind }, at) => [kind, found[at + 1]!])) };
  };
}
