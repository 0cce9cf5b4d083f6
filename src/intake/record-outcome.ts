// Writes down what became of a file. `finishMoves` then puts it where it belongs.
import { quickTransaction } from "../control/control.js";
import { updateFile, type FileRecord } from "../control/files.js";
import { NO_FINDINGS, saveFindings, type FileFindings } from "../control/findings.js";
import type { Home } from "../home/home.js";
import { fileFindings } from "../judge/findings.js";
import type { Outcome } from "../load/delivery.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import type { Problem } from "../values/problem.js";
import { supersededBy } from "./neighbours.js";
import { setStatus } from "./places.js";
import { digestOf } from "./reading.js";

/** The commit in the target is what counts, so this need not wait for the disk: a lost record is worked out again. */
export function recordOutcome(home: Home, record: FileRecord, outcome: Outcome, spec: EntitySpec | null): void {
  // A correction that waits in quarantine is not settled by its original loading again.
  const isNews = outcome.status === "loaded" && !record.replay;
  quickTransaction(home, () => {
    saveFindings(home, record.id, findingsToKeep(outcome));
    setStatus(home, record, outcome.status, { ...recordChanges(outcome, spec), reason: null, crashes: 0 });
    if (isNews) supersedeOthers(home, record);
  });
}

export function findingsToKeep({ problems, groups, header, records }: Outcome): FileFindings {
  return { problems, groups, columns: header?.names ?? null, records };
}

/** The fields of a record that an outcome gives. */
export function recordChanges(
  outcome: Outcome,
  spec: EntitySpec | null,
): Pick<FileRecord, "counts" | "loadId" | "sound"> & Partial<FileRecord> {
  const { counts, loadId, sequence, bodyDigest: body } = outcome;
  const ending = { bytes: outcome.fileDigest ?? undefined, endsInLineBreak: outcome.endsInLineBreak ?? undefined };
  const sound = body !== null && spec !== null ? { body, spec: digestOf(spec), ...ending } : null;
  return { counts, loadId, sound, ...(sequence !== undefined && { sequence }) };
}

/** Other files for the feed, date and number of one that has loaded no longer wait for an admin. */
export function supersedeOthers(home: Home, loaded: FileRecord): void {
  for (const other of supersededBy(home, loaded)) setStatus(home, other, "replaced", { reason: null });
}

/** For a file that was refused before its rows were read. */
export function refusal(problems: Problem[]): Outcome {
  return { ...fileFindings(problems), status: "quarantined", loadId: null };
}

/** The file stays held, through no problem of its own. */
export function recordWait(home: Home, record: FileRecord, reason: string, crashes = record.crashes): void {
  if (record.reason === reason && record.crashes === crashes) return;
  quickTransaction(home, () => {
    saveFindings(home, record.id, NO_FINDINGS);
    updateFile(home, record, { reason, crashes });
  });
}
