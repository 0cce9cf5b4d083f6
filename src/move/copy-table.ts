// Copies one table, and proves the copy. Rows commit in runs, so that a move that is cut short can go on from its last.
import sql from "sql-template-tag";
import type { Database } from "../db/database.js";
import { thresholds } from "../values/thresholds.js";
import { plural } from "../values/words.js";
import { readShape, restrictionsOn } from "../warehouse/shape.js";
import { executeAll, inTransaction, nameInWords } from "../warehouse/statements.js";
import { digestOfTable, type RowsDigest } from "./digest.js";
import { insertStored } from "./insert-stored.js";
import { withSourceRows, type SourceRows } from "./source-rows.js";
import { countRows, type MovedTable } from "./tables.js";

export interface CopiedTable {
  table: string;
  rows: number;
  /** Fewer than `rows` where an earlier try had got that far. */
  copied: number;
}

export type OnRows = (stage: "copying" | "comparing", done: number, total: number) => void;

export async function copyTable(from: Database, to: Database, moved: MovedTable, onRows: OnRows): Promise<CopiedTable> {
  const total = await countRows(from, moved.table);
  const ownIndexes = (await isMadeByGateway(to, moved)) ? moved.indexes : [];
  const readCopy = () => digestOfTable(to, moved, (done) => onRows("comparing", done, total));
  const readOriginal = <T>(use: (source: SourceRows) => Promise<T>) =>
    withSourceRows(from, moved, (done) => onRows("copying", done, total), use);

  async function copyRest({ digest, take, skip }: SourceRows) {
    const kept = digest.rows;
    // Sorting once beats growing an index row by row.
    if (total - kept >= thresholds.manyRows) await executeAll(to, ownIndexes.map(to.dialect.dropIndex));
    for (let done = kept; done < total; done += thresholds.movedRows) {
      const count = Math.min(thresholds.movedRows, total - done);
      await inTransaction(to, () => insertStored(to, moved, take(count), count));
    }
    await skip(Infinity);
    return { original: digest, copied: total - kept };
  }

  // What an earlier try left is kept if it is still the start of the table. A load since then may have changed those rows.
  const left = await readCopy();
  let result = await readOriginal(async (source) => {
    await source.skip(left.rows);
    return source.digest.equals(left) ? copyRest(source) : null;
  });
  const isWhole = result?.copied === 0;
  if (!result) {
    await to.execute(sql`delete from ${to.dialect.table(moved.table)}`);
    result = await readOriginal(copyRest);
  }

  const copy = isWhole ? left : await readCopy();
  if (!copy.equals(result.original)) throw differs(to, moved, result.original, copy);
  await inTransaction(to, async () => {
    await executeAll(to, ownIndexes.flatMap(to.dialect.restoreIndex));
    const isOwner = !(await restrictionsOn(to, moved.table)).includes("not owner");
    if (total >= thresholds.manyRows && isOwner) await executeAll(to, to.dialect.analyze(moved.table));
  });
  return { table: nameInWords(to.dialect, moved.table), rows: total, copied: result.copied };
}

/** For a table that another home has copied. Nothing is written. */
export async function compareTable(from: Database, to: Database, moved: MovedTable): Promise<CopiedTable> {
  const [original, copy] = [await digestOfTable(from, moved), await digestOfTable(to, moved)];
  if (!copy.equals(original)) throw differs(to, moved, original, copy);
  return { table: nameInWords(to.dialect, moved.table), rows: copy.rows, copied: 0 };
}

/** A DBA's tables keep whatever indexes they were given. */
async function isMadeByGateway(db: Database, { table, entity }: MovedTable): Promise<boolean> {
  return entity !== undefined && (await readShape(db, table.area, entity))?.madeBy === "gateway";
}

function differs({ dialect }: Database, { table, entity }: MovedTable, original: RowsDigest, copy: RowsDigest): Error {
  const how =
    copy.rows === original.rows
      ? "a value is not the same"
      : `it has ${plural(copy.rows, "row")}, and the original ${plural(original.rows, "row")}`;
  const byHand = entity
    ? ` A value that was changed by hand in the old one may not fit its column: "gateway reconcile ${entity}" names it.`
    : "";
  return new Error(
    `The copy of ${nameInWords(dialect, table)} differs from the original: ${how}. ` +
      `Look for a trigger in the new target, or for another program that writes to either.${byHand}`,
  );
}
