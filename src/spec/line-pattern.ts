// The patterns of `manifest.header`, `manifest.trailer` and `records`, taken apart.
import type { Storage } from "../values/reading.js";

export type PatternPart =
  | { kind: "text"; text: string }
  | { kind: "*" }
  | { kind: "any"; width: number }
  | { kind: "date"; format: string }
  | { kind: "seq" | "source"; width?: number }
  /** The stated number includes `moreLines` lines, and every line that fits one of `alsoLines`. */
  | { kind: "count"; width?: number; stored?: Storage; moreLines: number; alsoLines: string[] }
  | { kind: "sum"; width?: number; stored?: Storage; column: string }
  /** Braces that are no placeholder. A checked spec has none. */
  | { kind: "unknown"; text: string };

function placeholderOf(text: string, columns: { name: string }[]): PatternPart {
  if (/^date(:.+)?$/.test(text)) return { kind: "date", format: text.slice("date:".length) || "yyyyMMdd" };
  const [, sized, stored] = /^((?:count|sum:).*:\d+):(zoned|packed|binary)$/.exec(text) ?? [];
  const number = sized === undefined ? null : placeholderOf(sized, columns);
  if (number?.kind === "count" || number?.kind === "sum") return { ...number, stored: stored as Storage };
  // A column's own name may end like a width.
  const isColumn = columns.some(({ name }) => text === `sum:${name}`);
  const [, word = text, digits] = (isColumn ? null : /^(.+):([1-9]\d{0,2})$/.exec(text)) ?? [];
  const width = digits === undefined ? undefined : Number(digits);
  if (word === "any" && width !== undefined) return { kind: "any", width };
  if (word === "seq" || word === "source") return { kind: word, width };
  if (/^sum:./.test(word)) return { kind: "sum", width, column: word.slice("sum:".length).trim() };
  const [first, ...added] = word.split("+");
  const alsoLines = added.filter((each) => !/^\d{1,9}$/.test(each));
  if (first !== "count" || alsoLines.some((each) => !each.includes("*"))) return { kind: "unknown", text };
  const moreLines = added.reduce((sum, each) => sum + (alsoLines.includes(each) ? 0 : Number(each)), 0);
  return { kind: "count", width, moreLines, alsoLines };
}

export function partsOf(pattern: string, columns: { name: string }[] = []): PatternPart[] {
  return pattern.split(/(\*+|\{[^{}]*\})/).flatMap((piece, at): PatternPart[] => {
    if (at % 2 === 0) return piece === "" ? [] : [{ kind: "text", text: piece }];
    return [piece.startsWith("*") ? { kind: "*" } : placeholderOf(piece.slice(1, -1), columns)];
  });
}

/** A spec, checked or as written. */
type Lines = { manifest?: { header?: string[]; trailer: string[]; date?: unknown }; columns?: unknown };

/** The placeholders of one kind in a spec's header, its trailer, or both. */
export function placeholdersIn<Kind extends PatternPart["kind"]>(
  { manifest, columns }: Lines,
  kind: Kind,
  places: ("header" | "trailer")[] = ["header", "trailer"],
): (PatternPart & { kind: Kind })[] {
  return places
    .flatMap((place) => manifest?.[place] ?? [])
    .flatMap((pattern) => partsOf(pattern, Array.isArray(columns) ? columns : []))
    .filter((part): part is PatternPart & { kind: Kind } => part.kind === kind);
}

/** The column whose greatest value is the file's date. */
export function dateColumnOf({ manifest }: Lines): string | undefined {
  return (manifest?.date as { column?: string } | undefined)?.column;
}

/** Whether a file's own lines state this, so that its name need not. */
export function isStatedInside(spec: Lines, what: "date" | "seq" | "source") {
  return placeholdersIn(spec, what).length > 0 || (what === "date" && dateColumnOf(spec) !== undefined);
}
