// A repair is written down here just before it commits, so that the home's records can follow it after a crash.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Home } from "../home/home.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { removeTree } from "../system/file-tree.js";
import type { IsoDate } from "../values/column-type.js";
import type { Feed } from "../values/feed.js";
import type { NewAlert } from "./alerts.js";
import { controlPath, quickTransaction, statement } from "./control.js";
import type { Decision } from "./decisions.js";
import { readFact, writeFact } from "./facts.js";
import type { FileRecord } from "./files.js";
import { NO_FINDINGS, type FileFindings } from "./findings.js";

/** A feed's loads for `from` and every later date are undone. */
interface Cut extends Feed {
  from: IsoDate;
  loadIds: number[];
}

/** What a file's record becomes. */
export type FileChange = Pick<FileRecord, "id" | "status"> & Partial<FileRecord>;

/** What a repair does to the target, and what the home must record once that has committed. */
export interface JournalledRepair {
  /** Parents first. */
  cuts: Cut[];
  /** The specs of the entities whose tables start again. */
  remade: EntitySpec[];
  /** One of the loads that it adds, by which its commit can be recognised. */
  firstLoad?: { id: number; fileKey: string };
  files: FileChange[];
  /** The files that take the place of any others that wait for their dates. */
  replacementIds?: number[];
  /** The loads that have come out the same under new ids, so that their exports stand. */
  renumbered?: (Feed & { date: IsoDate; loadId: number; newId: number })[];
  decision?: Omit<Decision, "at">;
  alerts?: NewAlert[];
}

/** What is left to do. */
interface Journal {
  /** Files that have been struck from the records and are still to be deleted, relative to the home. */
  pruned?: string[];
  undoing?: JournalledRepair;
  /** The entities whose stored rows an erasure has yet to reach. */
  erasing?: string[];
  /** Set until the databases' free pages and logs hold nothing that was erased. */
  wiping?: true;
}

export function readJournal(home: Home): Journal {
  const { pruned, undoing, erasing, wiping } = readFact<Journal>(home, "repair") ?? {};
  return { pruned, undoing, erasing, wiping };
}

/** Every command asks, so this makes no database for a home that has none. */
export function isUnfinished(home: Home): boolean {
  return existsSync(controlPath(home)) && Object.values(readJournal(home)).some(Boolean);
}

export function isBeingRepaired(home: Home, { entity, source }: Feed): boolean {
  return readJournal(home).undoing?.cuts.some((cut) => cut.entity === entity && cut.source === source) ?? false;
}

/** Needs the `load` lock. */
export function writeJournal(home: Home, changes: Journal): void {
  writeFact(home, "repair", { ...readJournal(home), ...changes });
}

/** In the transaction that strikes these files from the records. Needs the `load` lock. */
export function listForDeletion(home: Home, paths: string[]): void {
  if (paths.length > 0) writeJournal(home, { pruned: [...(readJournal(home).pruned ?? []), ...paths] });
}

/** A crash may have left some. */
export function deleteListed(home: Home): void {
  const { pruned } = readJournal(home);
  if (!pruned) return;
  for (const path of pruned) removeTree(join(home.dir, path));
  writeJournal(home, { pruned: undefined });
}

// A replayed file's findings wait beside the journal until the repair commits. They are too long to keep in it.

export function setPendingFindings(home: Home, fileId: number, findings: FileFindings): void {
  if (findings.problems.length > 0)
    quickTransaction(home, () => writeFact(home, `pending findings ${fileId}`, findings));
}

export function pendingFindings(home: Home, fileId: number): FileFindings {
  return readFact<FileFindings>(home, `pending findings ${fileId}`) ?? NO_FINDINGS;
}

export function clearPendingFindings(home: Home): void {
  statement(home, "DELETE FROM facts WHERE name GLOB 'pending findings *'").run();
}
