import type { Ending, Header } from "../format/extract.js";
import type { Counts } from "../values/feed.js";
import type { Problem, ProblemGroup } from "../values/problem.js";
import { countInGroup, groupOf } from "./problems/batch-problems.js";

/** What a judged file showed. */
export interface Findings {
  counts: Counts | null;
  /** The first, up to the limit; faults of the whole file come before those of rows. */
  problems: Problem[];
  /** Every problem, counted. */
  groups: ProblemGroup[];
  header: Header | null;
  /** The records found, to show beside the manifest's count. Null where the file was not read to its end. */
  records: number | null;
  /** Set once the hash, columns and count have been found sound. */
  bodyDigest: string | null;
  /** As in `Ending`, where the file was read to its end. */
  fileDigest?: string | null;
  endsInLineBreak?: boolean | null;
}

/** The findings of a file that was not judged row by row. */
export function fileFindings(problems: Problem[], header: Header | null = null, ending?: Ending): Findings {
  const bodyDigest = ending?.problems.length === 0 ? ending.bodyDigest : null;
  const groups = new Map<string, ProblemGroup>();
  for (const problem of problems) countInGroup(groups, groupOf(problem));
  return {
    counts: null,
    problems,
    groups: [...groups.values()],
    header,
    records: ending?.records ?? null,
    bodyDigest,
    fileDigest: ending?.fileDigest,
    endsInLineBreak: ending?.endsInLineBreak,
  };
}
