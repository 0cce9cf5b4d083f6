// The import table has its own connection, so that it is written while the history is.
import type { Database } from "../db/database.js";
import { selectRows, type JudgedRows } from "../judge/judged-rows.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import type { Feed } from "../values/feed.js";
import { beginImport, type Imported } from "../warehouse/import-table.js";

interface ImportRows extends Imported {
  /** The spec that the rows were judged under. */
  spec: EntitySpec;
  rows: JudgedRows;
}

/** Called in this order. Its arguments are plain data, so it can run in another thread. */
export interface ImportWriter {
  begin(spec: EntitySpec, feed: Feed): Promise<void>;
  write(rows: ImportRows | null): Promise<void>;
  /** Waits for `write` itself, and fails if that did. */
  commit(): Promise<void>;
  /** Rolls back unless it has committed. */
  end(): Promise<void>;
}

export function importWriter(connection: () => Promise<Database>): ImportWriter {
  let open: Database | undefined;
  let written: Promise<void> | undefined;
  let replaceRows: Awaited<ReturnType<typeof beginImport>>;
  return {
    async begin(spec, feed) {
      open = await connection();
      replaceRows = await beginImport(open, spec, feed);
    },
    write(rows) {
      const blocks = rows && selectRows(rows.rows, rows.spec.import === "all" ? "accepted" : "opened");
      return (written = replaceRows(rows && { ...rows, blocks: blocks! }));
    },
    async commit() {
      await written;
      await open!.commit();
      open = undefined;
    },
    end: async () => open?.rollback(),
  };
}
