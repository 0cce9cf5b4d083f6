// Finds the trailers of a file that has skipped lines, which may follow them, or fit the same pattern.
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Problem } from "../../values/problem.js";
import { type Line, type Stated, lineReaders } from "../proof/stated-lines.js";
import { readTrailers } from "../proof/trailers.js";

export function lastLines(spec: EntitySpec) {
  const readers = lineReaders(spec, "trailer");
  const wanted = readers.length;
  const patternOf = (text: string): number => readers.findIndex((read) => read({ line: 0, text }));
  const unskipped: Line[] = [];
  /** Those, and skipped lines that fit a trailer. Of a run of these only the first counts: the rest is padding. */
  const candidates: Line[] = [];
  let runOf = -1;

  function push(lines: Line[], line: Line): void {
    if (lines.push(line) > wanted) lines.shift();
  }

  return {
    wanted,
    mayBeTrailer: (text: string): boolean => patternOf(text) >= 0,

    add(line: Line, isSkipped: boolean): void {
      if (wanted === 0) return;
      const pattern = isSkipped ? patternOf(line.text) : -1;
      if (isSkipped && (pattern < 0 || pattern === runOf)) return;
      runOf = pattern;
      push(candidates, line);
      if (!isSkipped) push(unskipped, line);
    },

    trailers(): (Stated & { lines: Line[] }) | Problem {
      const plain = readTrailers(unskipped, spec);
      if (!("code" in plain)) return { ...plain, lines: unskipped };
      const skipped = readTrailers(candidates, spec);
      return "code" in skipped ? plain : { ...skipped, lines: candidates };
    },
  };
}
