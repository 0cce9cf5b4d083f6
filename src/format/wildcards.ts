import { createRequire } from "node:module";

/** Backtracking over n wildcards can take a text's length to the power of n. */
const MOST_BACKTRACKED = 2;

const compiled = new Map<string, { exec(text: string): string[] | null }>();

/** The regular expression of a name or a trailer, in any letter case. One with many wildcards is given to RE2. */
export function wildcardExpression(source: string, wildcards: number) {
  if (wildcards <= MOST_BACKTRACKED) return new RegExp(source, "is");
  // Loaded only now, since most homes never need it.
  const { RE2JS }: typeof import("re2js") = createRequire(import.meta.url)("re2js");
  if (!compiled.has(source)) compiled.set(source, RE2JS.compile(source, RE2JS.CASE_INSENSITIVE | RE2JS.DOTALL));
  return compiled.get(source)!;
}
