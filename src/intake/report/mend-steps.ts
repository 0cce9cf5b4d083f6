// The steps by which an admin corrects a file, where its sender cannot be waited for.
import { selectFiles, type FileRecord } from "../../control/files.js";
import { findingsOf } from "../../control/findings.js";
import type { Home } from "../../home/home.js";
import type { Problem } from "../../values/problem.js";
import { step, WHY, type Step } from "./step.js";

/** The problems whose records have been split into cells. */
const OF_CELLS = ["bad-value", "check-failed", "no-parent", "duplicate-key"];

export const hasCells = ({ code, line }: Problem): boolean => OF_CELLS.includes(code) && line !== null;

const isSigned = ({ manifest }: FileRecord) => manifest?.hash?.startsWith("hmac:") ?? false;

function byCell({ id }: FileRecord, problems: Problem[]): Step[] {
  const first = problems.find((each) => each.level !== "warn" && hasCells(each));
  if (!first) return [];
  // A name that a shell would split or expand is left for the admin to quote.
  const column = /^[\w.-]+$/.test(first.column ?? "") ? first.column : "COLUMN";
  return [step("To correct a value yourself:", "mend", id, "--set", `${first.line}:${column}=VALUE`, WHY)];
}

/** For a quarantined file. */
export function correctingSteps(record: FileRecord, problems: Problem[]): Step[] {
  if (isSigned(record)) return [];
  const byCopy = step("To load a copy that you have corrected, whatever its hash:", "mend", record.id, "FILE", WHY);
  return [...byCell(record, problems), byCopy];
}

/** For a loaded file. */
export function rejectedRowSteps(record: FileRecord, problems: Problem[]): Step[] {
  const { id, counts } = record;
  if (!counts?.rejected || isSigned(record)) return [];
  return [
    ...byCell(record, problems),
    step("To correct many of the rejected rows, write them out:", "rejects", id, "-o", "rejects.xlsx"),
    step("Once they are mended, join them to the rows that loaded:", "mend", id, "rejects.xlsx", WHY),
  ];
}

/** The loaded file whose mended rejected rows this later file of the same date seems to be. */
export function ownerOfRows(home: Home, record: FileRecord): FileRecord | undefined {
  const { entity, source, date, sequence, contents } = record;
  if (record.status !== "quarantined" || contents !== null) return undefined;
  const clause = "WHERE status = 'loaded' AND entity = ? AND source IS ? AND date = ? AND sequence IS ?";
  const [loaded] = selectFiles(home, clause, entity, source, date, sequence);
  if (!loaded?.counts?.rejected || isSigned(loaded)) return undefined;
  const { records } = findingsOf(home, record.id);
  return records && records <= loaded.counts.rejected && records < loaded.counts.received ? loaded : undefined;
}

/** `replace` would put the few rows in the place of all that loaded. */
export function joiningSteps(home: Home, record: FileRecord): Step[] {
  const owner = ownerOfRows(home, record);
  if (!owner) return [];
  const when = `If these are the mended rejected rows of ${owner.name}, join them to its good rows, which replace would remove:`;
  return [step(when, "mend", owner.id, record.path!, WHY)];
}
