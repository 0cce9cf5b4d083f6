// Makes one target equal to another, which is only read. It may be cut short at any point, and run again.
import type { Database } from "../db/database.js";
import type { Home } from "../home/home.js";
import { explainDbError } from "../warehouse/error-advice.js";
import { LOADS, SKIPPED_NUMBERS, SKIPS } from "../warehouse/own-tables.js";
import { planShape } from "../warehouse/shape.js";
import { nameInWords } from "../warehouse/statements.js";
import { compareTable, copyTable, type CopiedTable, type OnRows } from "./copy-table.js";
import { digestOfTable } from "./digest.js";
import { prepare, stateOf } from "./new-target.js";
import { entityTablesOf, movedTables, ownTable, type EntityTable } from "./tables.js";

export interface CopyListener {
  onTable(copied: CopiedTable): void;
  onRows?(table: string, ...progress: Parameters<OnRows>): void;
}

/** The entities' tables, once each is known to be as the gateway left it. */
export async function soundTablesOf(db: Database): Promise<EntityTable[]> {
  const tables = await entityTablesOf(db);
  for (const { area, spec } of tables) await planShape(db, area, spec, { spec, madeBy: "gateway" });
  return tables;
}

/** Whatever another home does to a target shows in one of these. */
async function digestsOfLedger(db: Database) {
  const digests = [];
  for (const own of [LOADS, SKIPS, SKIPPED_NUMBERS]) digests.push(await digestOfTable(db, ownTable(own)));
  return digests;
}

/** `home` has the new target's settings. Once this returns, every table has been read back and found equal. */
export async function copyTarget(home: Home, from: Database, to: Database, listener: CopyListener): Promise<void> {
  // The server may still be committing for a move that has died.
  await to.lock("move", "exclusive");
  const ledger = await digestsOfLedger(from);
  const entities = await soundTablesOf(from);
  const isFilled = (await stateOf(home, from, to, entities)) === "filled";
  if (!isFilled) await prepare(home, from, to, entities);

  for (const moved of movedTables(to.dialect, entities)) {
    const name = nameInWords(to.dialect, moved.table);
    const onRows: OnRows = (...progress) => listener.onRows?.(name, ...progress);
    try {
      listener.onTable(await (isFilled ? compareTable(from, to, moved) : copyTable(from, to, moved, onRows)));
    } catch (error) {
      const explained = explainDbError(to.dialect, error);
      throw explained ? new Error(`${name} could not be copied: ${explained}`, { cause: error }) : error;
    }
  }
  if (!(await digestsOfLedger(from)).every((digest, at) => digest.equals(ledger[at]!)))
    throw new Error("Another gateway has changed the old target while it was copied. Stop that one first.");
}
