// One bulk load of rows, as text, into a temporary table.
import { PassThrough } from "node:stream";
import { type Connection, TYPES } from "tedious";
import type { RowBlock } from "../../values/packed-rows.js";
import type { TableColumn } from "../database.js";
import { carrierLength, carrierType } from "./dialect.js";
import { requestFailure } from "./requests.js";
import { type Field, rowTokens, shortText } from "./row-tokens.js";

const PACKET_HEADER_BYTES = 8;
const DONE_TOKEN_BYTES = 13;
const NULL_BYTES = 2;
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

/** A staged column, and where in a packed row its values come from. */
export type StagedColumn = TableColumn & Pick<Field, "from">;

/** Good until the next call. Each row ends in a NULL, as its padding. */
export function encodeRows(columns: StagedColumn[], block: RowBlock, width: number, first: number): Buffer {
  const fields = columns.map((column) => ({
    from: column.from,
    isLong: carrierLength(column) === Infinity,
    isFloat: column.type === "float",
  }));
  return rowTokens(block, width, [...fields, { from: null }], first);
}

/**
 * The protocol lets a packet end anywhere. But Babelfish stops reading at the first byte of the closing DONE token, and
 * takes a packet that holds only the rest of it for a new request, which it refuses. The last row is then padded.
 */
function clearOfPacketEdge(connection: Connection, tokens: Buffer[]): Buffer[] {
  const bytes = tokens.reduce((sum, { length }) => sum + length, DONE_TOKEN_BYTES);
  const inLastPacket = bytes % (connection.messageIo.outgoingMessageStream.packetSize - PACKET_HEADER_BYTES);
  if (inLastPacket === 0 || inLastPacket >= DONE_TOKEN_BYTES) return tokens;
  return [...tokens.slice(0, -1), tokens.at(-1)!.subarray(0, -NULL_BYTES), shortText(PADDING)];
}

/** Takes results of `encodeRows`, none of them empty. */
export function stageRows(connection: Connection, table: string, columns: TableColumn[], encoded: Buffer[]) {
  return new Promise<void>((resolve, reject) => {
    const load = connection.newBulkLoad(table, { keepNulls: true }, (error) =>
      error ? reject(requestFailure(error)) : resolve(),
    );
    for (const column of columns) {
      if (isBinary(column)) load.addColumn(column.name, TYPES.VarBinary, { length: 32, nullable: true });
      else load.addColumn(column.name, TYPES.NVarChar, { length: carrierLength(column), nullable: true });
    }
    load.addColumn("padding", TYPES.NVarChar, { length: PADDING.length, nullable: true });

    const tokens = [...clearOfPacketEdge(connection, [load.getColMetaData(), ...encoded]), load.createDoneToken()];
    // The driver sends what this stream makes of the rows, and these are bytes already.
    Object.assign(load, { rowToPacketTransform: new PassThrough() });
    connection.execBulkLoad(load, tokens as Iterable<unknown> as Iterable<unknown[]>);
  });
}
