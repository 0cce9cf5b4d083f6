// One bulk load of rows, as text, into a temporary table.
import { type Connection, TYPES } from "tedious";
import type { Cell, TableColumn } from "../database.js";
import { carrierLength, carrierType } from "./dialect.js";
import { requestFailure } from "./requests.js";

const PACKET_HEADER_BYTES = 8;
const DONE_TOKEN_BYTES = 13;
/** Long enough to push a DONE token wholly into the next packet. */
const PADDING = " ".repeat((DONE_TOKEN_BYTES - 1) / 2);

const isBinary = (column: TableColumn) => column.type === "binary";

/** The table's columns, for CREATE TABLE. */
export function stageColumns(columns: TableColumn[]): string {
  const own = columns.map(
    (column) => `${column.name} ${isBinary(column) ? "varbinary(32)" : carrierType(column)} NULL`,
  );
  return [...own, `padding nvarchar(${PADDING.length}) NULL`].join(", ");
}

/** A `max` value travels as its length, one chunk with a length of its own unless it is empty, and a terminator. */
function bytesOnWire(column: TableColumn, cell: Cell): number {
  if (isBinary(column)) return 2 + (cell?.length ?? 0) / 2;
  if (carrierLength(column) !== Infinity) return 2 + 2 * (cell?.length ?? 0);
  return cell === null ? 8 : 8 + (cell === "" ? 0 : 4 + 2 * cell.length) + 4;
}

/**
 * The protocol lets a packet end anywhere. But Babelfish stops reading at the first byte of the closing DONE token, and
 * takes a packet that holds only the rest of it for a new request, which it refuses.
 */
function splitsDoneToken(connection: Connection, metadata: Buffer, columns: TableColumn[], rows: Cell[][]): boolean {
  let bytes = metadata.length + DONE_TOKEN_BYTES;
  for (const row of rows) {
    // The row's token, and its NULL padding.
    bytes += 1 + 2;
    for (let i = 0; i < columns.length; i++) bytes += bytesOnWire(columns[i]!, row[i]!);
  }
  const inLastPacket = bytes % (connection.messageIo.outgoingMessageStream.packetSize - PACKET_HEADER_BYTES);
  return inLastPacket > 0 && inLastPacket < DONE_TOKEN_BYTES;
}

export function stageRows(connection: Connection, table: string, columns: TableColumn[], rows: Cell[][]) {
  return new Promise<void>((resolve, reject) => {
    const load = connection.newBulkLoad(table, { keepNulls: true }, (error) =>
      error ? reject(requestFailure(error)) : resolve(),
    );
    for (const column of columns) {
      if (isBinary(column)) load.addColumn(column.name, TYPES.VarBinary, { length: 32, nullable: true });
      else load.addColumn(column.name, TYPES.NVarChar, { length: carrierLength(column), nullable: true });
    }
    load.addColumn("padding", TYPES.NVarChar, { length: PADDING.length, nullable: true });

    const sent = (cell: Cell, i: number) => (cell !== null && isBinary(columns[i]!) ? Buffer.from(cell, "hex") : cell);
    const padded = rows.map((row) => [...row.map(sent), null]);
    if (splitsDoneToken(connection, load.getColMetaData(), columns, rows)) padded[0]![columns.length] = PADDING;
    connection.execBulkLoad(load, padded);
  });
}
