// Tells a line's kind by the patterns under `records`.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { type PatternPart, partsOf } from "../../spec/line-pattern.js";
import { escapeRegExp } from "../../values/text.js";

export interface LineKind {
  /** A `group` line is no row, and an `other` line is one that this spec says nothing of. */
  kind: "row" | "skipped" | "group" | "other";
  /** The groups that the line starts. A row may start one too. */
  groups: string[];
}

type Sorting = Pick<EntitySpec, "records" | "quote" | "columns">;

const NO_GROUPS: string[] = [];
const [ROW, SKIPPED, OTHER] = (["row", "skipped", "other"] as const).map((kind) => ({ kind, groups: NO_GROUPS }));

/** Letter case counts, so that `REM*` does not skip Remington. The stretches between stars never backtrack. */
export function lineMatcher(pattern: string): (text: string) => boolean {
  const parts = partsOf(pattern);
  const [first, second] = parts;
  if (parts.length === 2 && first!.kind === "text" && second!.kind === "*")
    return (text) => text.startsWith(first!.text);

  const sourceOf = (part: PatternPart) =>
    part.kind === "any" ? `.{${part.width}}` : part.kind === "text" ? escapeRegExp(part.text) : "";
  const sources = [""];
  for (const part of parts) sources.push(part.kind === "*" ? "" : sources.pop()! + sourceOf(part));
  // Spreadsheets pad a short line with separators.
  sources.push(String.raw`${sources.pop()!}[ |,;\t]{0,1000}$`);
  const stretches = sources.map((source, at) => new RegExp(source, at === 0 ? "ysu" : "gsu"));
  if (parts.at(-1)?.kind === "*") stretches.pop();
  return (text) => {
    let at = 0;
    return stretches.every((stretch) => {
      stretch.lastIndex = at;
      const fits = stretch.test(text);
      at = stretch.lastIndex;
      return fits;
    });
  };
}

/** Gives how many characters the closest of the patterns that fit a line spells out, or -1 if none fits. */
export function closenessTo(patterns: string[]): (text: string) => number {
  const literals = (pattern: string) => partsOf(pattern).map((part) => (part.kind === "text" ? part.text : ""));
  const matchers = patterns
    .map((pattern) => ({ fits: lineMatcher(pattern), closeness: literals(pattern).join("").length }))
    .sort((a, b) => b.closeness - a.closeness);
  return (text) => matchers.find(({ fits }) => fits(text))?.closeness ?? -1;
}

export function hasLineKinds({ records }: EntitySpec): boolean {
  return (records?.skip ?? records?.take ?? records?.groups) !== undefined;
}

/** A line as it was before a program put its values in quotes. */
export function unquoted(text: string, { quote, columns }: Sorting): string {
  return quote === null || columns[0]?.position ? text : text.replaceAll(quote, "");
}

/** Where a line fits `skip` and another pattern, the closer one decides. So `skip: "*"` means all the other lines. */
export function lineSorter(spec: Sorting): (text: string) => LineKind {
  const { skip = [], take, groups = {} } = spec.records ?? {};
  const [skipping, taking] = [closenessTo(skip), closenessTo(take ?? ["*"])];
  const starters = Object.entries(groups).map(([name, pattern]) => ({ name, closeness: closenessTo([pattern]) }));

  function kindOf(text: string, skipped: number): LineKind {
    let started = NO_GROUPS;
    for (const { name, closeness } of starters)
      if (closeness(text) >= Math.max(skipped, 0)) started = [...started, name];
    const isRow = taking(text) > skipped && (take !== undefined || started === NO_GROUPS);
    if (started !== NO_GROUPS) return { kind: isRow ? "row" : "group", groups: started };
    return isRow ? ROW! : skipped >= 0 ? SKIPPED! : OTHER!;
  }

  return (text) => {
    const skipped = skipping(text);
    const found = kindOf(text, skipped);
    const mayHide = found === OTHER || (found === SKIPPED && take) || (found === ROW && !take && starters.length > 0);
    const bare = mayHide ? unquoted(text, spec) : text;
    if (bare.length === text.length) return found;
    // Quotes keep a value that starts like a comment from being skipped, where every other line is a row.
    return kindOf(bare, take ? skipping(bare) : skipped);
  };
}
