// Rows are bulk-loaded as text into a temporary table, a bounded batch at a time, and cast from there by the server.
import sql, { join, raw, type Sql } from "sql-template-tag";
import { type Connection, TYPES } from "tedious";
import type { Mutex } from "../../system/mutex.js";
import { unpackRows } from "../../values/packed-rows.js";
import type { BulkInsert, Cell, TableColumn } from "../database.js";
import { identifiers } from "../identifiers.js";
import { carrierLength, carrierType, fromText } from "./dialect.js";
import { execute, requestFailure } from "./requests.js";

const STAGE = "#gateway_rows";
const BATCH_ROWS = 20_000;
const BATCH_BYTES = 4 << 20;

const isBinary = (column: TableColumn) => column.type === "binary";

function stageRows(connection: Connection, columns: TableColumn[], rows: Cell[][]): Promise<void> {
  return new Promise((resolve, reject) => {
    const load = connection.newBulkLoad(STAGE, { keepNulls: true }, (error) =>
      error ? reject(requestFailure(error)) : resolve(),
    );
    columns.forEach((column, i) => {
      if (isBinary(column)) load.addColumn(`c${i}`, TYPES.VarBinary, { length: 32, nullable: true });
      else load.addColumn(`c${i}`, TYPES.NVarChar, { length: carrierLength(column), nullable: true });
    });
    const sent = (cell: Cell, i: number) => (cell !== null && isBinary(columns[i]!) ? Buffer.from(cell, "hex") : cell);
    connection.execBulkLoad(
      load,
      rows.map((row) => row.map(sent)),
    );
  });
}

/** `run` lends it the connection, which is free between batches for the maker of the blocks. */
export async function bulkInsert(
  connection: Connection,
  run: Mutex["run"],
  table: Sql,
  { columns, blocks }: BulkInsert,
): Promise<number> {
  const staged = columns.map((column, i) => `c${i} ${isBinary(column) ? "varbinary(32)" : carrierType(column)} NULL`);
  const cells = columns.map((column, i) => fromText(column, raw(`c${i}`)));
  const names = identifiers(columns.map(({ name }) => name));
  const insert = sql`INSERT INTO ${table} (${names}) SELECT ${join(cells, ", ")} FROM ${raw(STAGE)}`;
  const send = (statement: Sql) => run(() => execute(connection, statement));
  let batch: Cell[][] = [];
  let bytes = 0;
  let added = 0;

  async function flush(): Promise<void> {
    if (batch.length === 0) return;
    await run(() => stageRows(connection, columns, batch));
    [batch, bytes] = [[], 0];
    added += await send(insert);
    await send(raw(`TRUNCATE TABLE ${STAGE}`));
  }

  // After a failure, the rollback removes it.
  await send(raw(`CREATE TABLE ${STAGE} (${staged.join(", ")})`));
  for await (const block of blocks) {
    for (const row of unpackRows(block, columns.length)) batch.push(row);
    bytes += block.offsets[block.lines.length]! - block.offsets[0]!;
    if (batch.length >= BATCH_ROWS || bytes >= BATCH_BYTES) await flush();
  }
  await flush();
  await send(raw(`DROP TABLE ${STAGE}`));
  return added;
}
