// Replaces a feed's import rows, on whichever connection it is given.
import type { Database } from "../db/database.js";
import { selectRows, type JudgedRows } from "../judge/judged-rows.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import type { Feed } from "../values/feed.js";
import { beginImport, type ImportBlocks, type Imported } from "../warehouse/import-table.js";

export interface ImportRows extends Imported {
  /** The spec that the rows were judged under. */
  spec: EntitySpec;
  rows: JudgedRows;
  /** Whether these are the very rows that were given to `writeAhead`. */
  isAheadWhole?: boolean;
}

/** Called in this order, though not always waited for. Its arguments are plain data, so it can run in another thread. */
export interface ImportWriter {
  begin(spec: EntitySpec, feed: Feed): Promise<void>;
  write(rows: ImportRows | null): Promise<void>;
  /** Waits for `write` itself, and fails if that did. */
  commit(): Promise<void>;
  /** Rolls back unless it has committed. */
  end(): Promise<void>;
}

/** One load's import rows, by the steps of that load. */
export interface LoadImports {
  /** Starts on rows that have no verdict yet, where that needs no waiting and is cheap to undo. */
  ahead?(rows: ImportBlocks): void;
  /** Before the history is written. */
  prepare(count: number): Promise<void>;
  start(rows: ImportRows): void;
  beforeCommit(): Promise<void>;
  afterCommit(): Promise<void>;
  /** Returns once the rows are no longer being read. */
  idle(): Promise<void>;
  /** Whether waits for locks are cut short, for the sake of a second connection. */
  hasLimitedWaits?(): boolean;
  /** Rolls back whatever has not committed. */
  end(): Promise<void>;
}

/** A connection on which the writer's work begins and ends with the transaction that is open. */
export function inLoadsTransaction(db: Database): () => Promise<Database> {
  const nothing = async () => {};
  return async () => ({ ...db, begin: nothing, commit: nothing, rollback: nothing });
}

export function importWriter(connection: () => Promise<Database>) {
  let open: Database | undefined;
  let written: Promise<void> | undefined;
  let begun: ReturnType<typeof beginImport>;
  let ahead: Promise<number> | undefined;

  async function write(rows: ImportRows | null): Promise<void> {
    const table = await begun;
    const sent = await ahead;
    if (!rows?.isAheadWhole || sent !== rows.count)
      await table.putRows(
        rows && { ...rows, blocks: selectRows(rows.rows, rows.spec.import === "all" ? "accepted" : "opened") },
      );
    await table.record(rows);
  }

  return {
    async begin(spec: EntitySpec, feed: Feed) {
      await (begun = connection().then((db) => beginImport((open = db), spec, feed)));
    },
    reshape: async () => (await begun).reshape(),
    take: async (count: number) => (await begun).take(count),
    /** Only once the table has been taken: rows that follow a truncation leave no dead space if they are undone. */
    writeAhead: (rows: ImportBlocks) => (ahead = begun.then((table) => table.putRows(rows))),
    write: (rows: ImportRows | null) => (written = write(rows)),
    async commit() {
      await written;
      await open!.commit();
      open = undefined;
    },
    end: async () => open?.rollback(),
  };
}
