// A load numbers the lines of its parts on from each other, so that a load and a line still name one row.
import type { Problem } from "./problem.js";

export interface PartLines {
  /** What the sender called it. */
  file: string;
  /** Its own line 1 is the load's line `linesBefore + 1`. */
  linesBefore: number;
}

/** The part that a load's line is in, and its line there. With no parts, there is no `file`. */
export function placeOfLine(parts: PartLines[], line: number): { file?: string; line: number } {
  const part = parts.findLast(({ linesBefore }) => linesBefore < line);
  return part ? { file: part.file, line: line - part.linesBefore } : { line };
}

/** The same problem, at the line that an editor shows. */
export function inItsPart(parts: PartLines[], problem: Problem): Problem {
  return problem.line === null ? problem : { ...problem, ...placeOfLine(parts, problem.line) };
}

/** The same problem, naming the member of a zip that has it. */
export function inMember(member: string | undefined, problem: Problem): Problem {
  return member === undefined ? problem : { ...problem, file: member };
}
