// What the whole of a file shows: its problems, the most telling first, and whether it may still be arriving.
import type { Problem } from "../../values/problem.js";
import type { Ending, Header } from "../extract.js";
import type { Unreadable } from "../unreadable.js";
import { countProblems } from "./counts.js";
import type { Tally } from "./tally.js";
import type { StatedCount, StatedTotal } from "./trailers.js";

/** What has been learnt of a file so far. */
export interface Observed extends Tally {
  /** How many lines that are not blank lie above the column names. */
  titles: number;
  counts: StatedCount[];
  totals: StatedTotal[];
  noTrailer: Problem | null;
  /** The record that was too long to read past. */
  overlong: Unreadable | null;
}

/** Undefined where the manifest has no hash of the bytes. */
type Intact = boolean | undefined;

const FAILS_HASH = "it does not match its hash";

const isShort = ({ counts, records }: Observed): boolean => counts.some(({ count }) => records < count);

export const lacksRecords = (observed: Observed): boolean => isShort(observed) || observed.noTrailer !== null;

export function fileProblems(
  observed: Observed,
  layout: { header: Header | null; problems: Problem[] },
  hashProblems: Problem[],
): Problem[] {
  const columns = layout.problems.filter(({ code }) => code === "columns-mismatch");
  const unreadable = layout.problems.filter(({ code }) => code !== "columns-mismatch");
  const counts = observed.noTrailer ? [observed.noTrailer] : countProblems(observed, observed.counts, observed.titles);
  // With no row of names to count from, a surplus may be just that row.
  return [...unreadable, ...hashProblems, ...columns, ...(layout.header || isShort(observed) ? counts : [])];
}

export function whyIncomplete(
  observed: Observed,
  file: { intact: Intact; empty: boolean; endsInLineBreak: boolean | null },
) {
  if (file.intact) return null;
  if (file.empty) return "it is empty";
  if (isShort(observed)) return "it has fewer records than its count";
  if (file.intact === false) return FAILS_HASH;
  if (observed.noTrailer) return "it has no trailer yet";
  if (file.endsInLineBreak === false) return "it has neither a hash nor a final line break";
  return observed.counts.length === 0 ? "its spec gives it no count" : null;
}

/** Past a record that is too long, only the hash can tell whether the file is all there. */
export function overlongEnding(overlong: Unreadable, intact: Intact): Pick<Ending, "problems" | "cutShort"> {
  return {
    problems: [overlong.problem],
    cutShort: intact === undefined ? overlong.cutShort : intact ? null : FAILS_HASH,
  };
}
