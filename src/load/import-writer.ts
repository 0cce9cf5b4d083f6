// The import table has its own connection, so that it is written while the history is.
import type { Database } from "../db/database.js";
import { selectRows, type JudgedRows } from "../judge/judged-rows.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import type { Feed } from "../values/feed.js";
import { beginImport, type ImportBlocks, type Imported } from "../warehouse/import-table.js";

interface ImportRows extends Imported {
  /** The spec that the rows were judged under. */
  spec: EntitySpec;
  rows: JudgedRows;
  /** Whether these are the very rows that were given to `writeAhead`. */
  isAheadWhole?: boolean;
}

/** Called in this order, though not always waited for. Its arguments are plain data, so it can run in another thread. */
export interface ImportWriter {
  begin(spec: EntitySpec, feed: Feed): Promise<void>;
  /** Only within one thread. It writes nothing where that would mean waiting, or be costly to undo. */
  writeAhead?(rows: ImportBlocks): Promise<void>;
  write(rows: ImportRows | null): Promise<void>;
  /** Waits for `write` itself, and fails if that did. */
  commit(): Promise<void>;
  /** Rolls back unless it has committed. */
  end(): Promise<void>;
}

export function importWriter(connection: () => Promise<Database>): ImportWriter {
  let open: Database | undefined;
  let written: Promise<void> | undefined;
  let begun: ReturnType<typeof beginImport>;
  let ahead: Promise<number | null> | undefined;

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
    async begin(spec, feed) {
      await (begun = connection().then((db) => beginImport((open = db), spec, feed)));
    },
    async writeAhead(rows) {
      await (ahead = begun.then(async (table) => ((await table.takeAhead()) ? table.putRows(rows) : null)));
    },
    write: (rows) => (written = write(rows)),
    async commit() {
      await written;
      await open!.commit();
      open = undefined;
    },
    end: async () => open?.rollback(),
  };
}
