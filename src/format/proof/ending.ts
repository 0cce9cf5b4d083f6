// What the whole of a file shows: its problems, the most telling first, and whether it may still be arriving.
import { type Problem, problem } from "../../values/problem.js";
import type { Ending, Extract, Header, SplitLine } from "../extract.js";
import { detailsOf } from "../text/fields.js";
import type { Unreadable } from "../unreadable.js";
import { countDisagreement } from "./agreement.js";
import { type Counted, countProblems } from "./counts.js";
import type { Stated } from "./stated-lines.js";

/** What has been learnt of a file so far. */
export interface Observed extends Counted, Stated {
  lastRecord: SplitLine | null;
  /** Of lines that are no rows: one that no spec takes or skips, say. */
  strayLines: Problem[];
  hasTrailer: boolean;
  noTrailer: Problem | null;
  /** The record that was too long to read past. */
  overlong: Unreadable | null;
  /** Set where the file's own syntax shows that it is all there. */
  isClosed?: boolean;
}

/** Before any of the body is read. */
export function statedBy({ manifest: { count, hash, line } }: Extract): Observed {
  return {
    records: 0,
    titles: 0,
    nameRows: { count: 0, firstLine: null },
    lastRecord: null,
    strayQuote: null,
    counts: count === null ? [] : [{ count, by: "manifest", line }],
    totals: hash?.kind === "sum" ? [{ column: hash.column, total: hash.total, by: "manifest", line }] : [],
    labels: [],
    strayLines: [],
    hasTrailer: false,
    noTrailer: null,
    overlong: null,
  };
}

/** Undefined where the manifest has no hash of the bytes. */
type Intact = boolean | undefined;

const FAILS_HASH = "it does not match its hash";

const isShort = ({ counts, records }: Observed): boolean => counts.some(({ count }) => records < count);

export const lacksRecords = (observed: Observed): boolean => isShort(observed) || observed.noTrailer !== null;

/** A file that has loaded before may have a count from when name rows were counted as records. */
export function isCountOf(
  { records, nameRows }: Counted,
  count: number,
  { hasLoadedBefore = false }: Extract,
): boolean {
  return count === records || (hasLoadedBefore && count === records + nameRows.count);
}

/** For a file that ends in an open value. A count cannot show a cut within the last record. */
export function maybeCut({ manifest, lastEndedInLineBreak, waived }: Extract, observed: Observed): Problem[] {
  const isProved = manifest.hash !== null || observed.hasTrailer;
  if (isProved || !lastEndedInLineBreak || waived?.includes("maybe-cut")) return [];
  const { line, text, fields } = observed.lastRecord!;
  const message =
    "The file ends on this line with no line break, though its feed's last file had one, so its last value may be cut short. " +
    "Ask for it again, or if the value is whole, approve the file.";
  return [problem("maybe-cut", message, { line, ...detailsOf(text, fields) })];
}

export function fileProblems(
  observed: Observed,
  reader: { header: Header | null; problems: Problem[] },
  hashProblems: Problem[],
): Problem[] {
  const columns = reader.problems.filter(({ code }) => code === "columns-mismatch");
  const unreadable = reader.problems.filter(({ code }) => code !== "columns-mismatch");
  const counts = observed.noTrailer
    ? [observed.noTrailer]
    : [...countDisagreement(observed.counts), ...countProblems(observed, observed.counts)];
  // With no row of names to count from, a surplus may be just that row.
  return [...unreadable, ...hashProblems, ...columns, ...(reader.header || isShort(observed) ? counts : [])];
}

export function whyIncomplete(
  observed: Observed,
  file: { intact: Intact; empty: boolean; endsInLineBreak: boolean | null },
) {
  if (file.intact || (observed.isClosed && file.intact === undefined)) return null;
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
