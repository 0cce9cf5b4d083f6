// Plain, slow ways to make and fill tables, against which the drivers' fast ones are checked.
import sql, { raw } from "sql-template-tag";
import type { Cell, Database, TableColumn, TableName } from "../../src/db/database.js";
import { exactColumn } from "../../src/db/exact-column.js";
import { identifiers, quotedName } from "../../src/db/identifiers.js";
import { canonicalText, fromCanonical } from "../../src/values/canonical.js";
import { type ColumnType, isWideDecimal } from "../../src/values/column-type.js";
import { binaryTag, DOUBLE_TAG, INT64_TAG, type RowBlock, textTag, writeVarint } from "../../src/values/packed-rows.js";
import { blockOf } from "../judge/support.js";

function packCell(column: TableColumn, cell: Cell): [tag: number, bytes: Buffer] {
  const bytes = Buffer.alloc(8);
  if (cell === null) return [0, Buffer.alloc(0)];
  if (column.type === "binary") return [binaryTag(cell.length / 2), Buffer.from(cell, "hex")];
  if (column.type === "boolean") return [1, Buffer.of(cell === "true" ? 1 : 0)];
  if (column.type === "integer") {
    bytes.writeBigInt64BE(BigInt(cell));
    const size = [1, 2, 4].find((size) => BigInt.asIntN(8 * size, BigInt(cell)) === BigInt(cell));
    return size ? [size, bytes.subarray(8 - size)] : [INT64_TAG, bytes];
  }
  if (column.type !== "decimal" || isWideDecimal(column)) return [textTag(Buffer.byteLength(cell)), Buffer.from(cell)];
  bytes.writeDoubleBE(Number(cell));
  return [DOUBLE_TAG, bytes];
}

function packRecord(columns: TableColumn[], row: Cell[]): Buffer {
  const cells = columns.map((column, i) => packCell(column, row[i]));
  const head = Buffer.alloc(2 + 5 * cells.length);
  const end = cells.reduce((at, [tag]) => writeVarint(head, at, tag), 2);
  head.writeUInt16LE(end - 2);
  return Buffer.concat([head.subarray(0, end), ...cells.map(([, bytes]) => bytes)]);
}

/** A column's cells, each with its length. They are the judge's own, so that the server checks how it spells them. */
function copyCells(column: TableColumn, cells: Cell[]): Uint8Array[] {
  if (column.type === "binary") {
    const length = (cell: string) => (cell.length / 2).toString(16).padStart(8, "0");
    return cells.map((cell) => Buffer.from(cell === null ? "ffffffff" : length(cell) + cell, "hex"));
  }
  const type = column as ColumnType;
  const rows = cells.map((cell) => [fromCanonical(type, cell), 0n]);
  const { bytes, offsets } = blockOf([type, { type: "integer" }], rows, undefined, "copy");
  return cells.map((_, row) => bytes.subarray(offsets[row] + 2, offsets[row + 1] - 12));
}

function packCopyRows(columns: TableColumn[], rows: Cell[][]): Buffer[] {
  const cells = columns.map((column, i) =>
    copyCells(
      column,
      rows.map((row) => row[i]),
    ),
  );
  const count = Buffer.of(columns.length >> 8, columns.length & 255);
  return rows.map((_, row) => Buffer.concat([count, ...cells.map((column) => column[row])]));
}

export async function* blocksOf(
  { dialect }: Pick<Database, "dialect">,
  columns: TableColumn[],
  all: Cell[][],
  size = 1000,
): AsyncIterable<RowBlock> {
  for (let at = 0; at < all.length; at += size) {
    const rows = all.slice(at, at + size);
    const packed =
      dialect.rowFormat === "copy" ? packCopyRows(columns, rows) : rows.map((row) => packRecord(columns, row));
    const offsets = [0];
    for (const row of packed) offsets.push(offsets.at(-1)! + row.length);
    const lines = Int32Array.from(rows, (_, i) => at + 1 + i);
    yield { bytes: Buffer.concat(packed), offsets: Int32Array.from(offsets), lines };
  }
}

let tables = 0;

/** A new table, spread by its first column where the target is a cluster. */
export async function createTable(database: Database, columns: TableColumn[]): Promise<TableName> {
  const { dialect } = database;
  const table: TableName = { area: "ods", name: `t${++tables}` };
  const stored = new Map([...columns, ...columns.map((c) => exactColumn(dialect, c))].map((c) => [c.name, c]));
  const definitions = [...stored.values()].map((column) => `${quotedName(column.name)} ${dialect.columnType(column)}`);
  await database.execute(sql`CREATE TABLE ${dialect.table(table)} (${raw(definitions.join(", "))})`);
  for (const statement of dialect.distribute(table, columns[0].name)) await database.execute(statement);
  return table;
}

export async function filledTable(database: Database, columns: TableColumn[], rows: Cell[][]): Promise<TableName> {
  const table = await createTable(database, columns);
  await database.begin();
  const added = await database.bulkInsert({
    table,
    columns,
    blocks: blocksOf(database, columns, rows),
    count: rows.length,
    loadId: 1,
  });
  await database.commit();
  if (added !== rows.length) throw new Error(`${added} rows were added, not ${rows.length}.`);
  return table;
}

export function canonical(column: TableColumn, cell: Cell): Cell {
  // Reading at the column's scale would hide any digits beyond it.
  if (column.type === "decimal" && /[1-9]/.test(cell?.split(".")[1]?.slice(column.scale) ?? "")) return cell;
  return column.type === "binary"
    ? cell
    : canonicalText(column as ColumnType, fromCanonical(column as ColumnType, cell));
}

/** Every row as canonical text, in the order of the first column. */
export async function readTable(database: Database, table: TableName, columns: TableColumn[]): Promise<Cell[][]> {
  const names = columns.map((column) => exactColumn(database.dialect, column).name);
  const rows = await database.query(sql`SELECT ${identifiers(names)} FROM ${database.dialect.table(table)} ORDER BY 1`);
  return rows.map((row) => columns.map((column, i) => canonical(column, row[names[i]])));
}
