// A repair is written down here before it changes anything, so that one which a crash cuts short can be finished.
import { existsSync } from "node:fs";
import type { Home } from "../home/home.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import type { Feed } from "../values/feed.js";
import { controlPath } from "./control.js";
import { readFact, writeFact } from "./facts.js";
import type { FileRecord } from "./files.js";

/** A feed's loads for `from` and every later date are undone. */
export interface Cut extends Feed {
  from: IsoDate;
  loadIds: number[];
}

/** What a repair does to the target and to the home's files. */
export interface Undoing {
  /** The command, for messages: `replace 7`. */
  title: string;
  /** Parents first. */
  cuts: Cut[];
  /** The loads whose place another file takes. */
  replacedLoads: number[];
  /** The specs of the entities whose tables start again, empty. */
  remade: EntitySpec[];
  files: (Pick<FileRecord, "id" | "status" | "replay"> & Partial<Pick<FileRecord, "waived">>)[];
}

/** What is left to do, in this order. */
interface Journal {
  /** Archived files that `prune` has struck from the records, relative to the home. */
  pruned?: string[];
  undoing?: Undoing;
  /** Feeds whose files may not have had their turns yet, and whose import rows may be those of an undone load. */
  feeds?: Feed[];
}

export const readJournal = (home: Home): Journal => readFact<Journal>(home, "repair") ?? {};

/** Every command asks, so this makes no database for a home that has none. */
export function isUnfinished(home: Home): boolean {
  return existsSync(controlPath(home)) && Object.keys(readJournal(home)).length > 0;
}

/** Needs the `load` lock. */
export function writeJournal(home: Home, changes: Journal): void {
  writeFact(home, "repair", { ...readJournal(home), ...changes });
}
