// The keys whose personal values have been erased, and what is remembered so that a replay gives the same history.
import type { ColumnType } from "./column-type.js";
import type { Feed } from "./feed.js";
import type { Problem } from "./problem.js";

/** With a null source, it holds for every source. Columns go by `sqlName`. Plain JSON. */
export interface Erasure extends Feed {
  keyColumns: string[];
  /** Each is its columns' values, as `keyText` gives them. */
  keys: string[][];
  columns: string[];
  /** Set for rows that only looked an erased key up. It then bears on those that look them up in turn. */
  isInherited?: boolean;
}

/** What a load made of some lines for reasons that went with the erased values. Its replays make the same of them. */
export interface PinnedLines {
  opened: number[];
  rejected: Pick<Problem, "line" | "code" | "column">[];
}

/** Stands for a message that quoted erased values. */
export const ERASED_MESSAGE = "The values that showed why have been erased.";

/** Canonical text without what a wider column would add. */
export function keyText({ type }: ColumnType, text: string): string {
  return type === "decimal" && text.includes(".") ? text.replace(/\.?0+$/, "") : text.trim();
}

export const keyId = (key: string[]): string => key.join("\0");

const IN_A_VALUE = /[\p{L}\p{N}._/-]/u;

/** For a record that cannot be split into its columns: whether all of some key's values stand in it. */
export function mentionsAny(text: string, keys: string[][]): boolean {
  return keys.some((key) => key.every((value) => standsIn(text, value)));
}

function standsIn(text: string, value: string): boolean {
  for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + 1)) {
    let start = at;
    while (text[start - 1] === "0") start--;
    if (!IN_A_VALUE.test((text[start - 1] ?? "") + (text[at + value.length] ?? ""))) return true;
  }
  return false;
}

export const textOfProblem = ({ record, fields = [] }: Pick<Problem, "record" | "fields">): string =>
  [record ?? "", ...fields].join("\n");

export function withoutValues({ record: _, fields: __, ...problem }: Problem): Problem {
  return { ...problem, message: ERASED_MESSAGE, value: null };
}
