// Packed rows of either format as values again, for the few steps that need those after the judge.
import { canonicalText, fromCanonical, scaledText } from "./canonical.js";
import type { ColumnType } from "./column-type.js";
import { dateOfDay, dayNumber, timeText } from "./dates.js";
import { bufferOf, unpackRows, type RowBlock, type RowFormat } from "./packed-rows.js";

const COPY_EPOCH = dayNumber("2000-01-01");
const MICROS_A_DAY = 86_400_000_000n;

/** The first cells of each row, one for each of `types`, as canonical text. */
export function canonicalRows(block: RowBlock, format: RowFormat, types: ColumnType[]): (string | null)[][] {
  if (format === "copy") return unpackCopyRows(block, types);
  const rows = unpackRows(block, types.length);
  for (const [at, type] of types.entries()) {
    if (type.type === "decimal" || type.type === "float" || type.type === "boolean")
      for (const row of rows) row[at] = canonicalText(type, fromCanonical(type, row[at]!));
  }
  return rows;
}

function unpackCopyRows({ bytes, offsets, lines }: RowBlock, types: ColumnType[]): (string | null)[][] {
  const buffer = bufferOf(bytes);
  return Array.from(lines, (_, row) => {
    let at = offsets[row]! + 2;
    return types.map((type) => {
      const size = buffer.readInt32BE(at);
      const start = at + 4;
      at = start + Math.max(size, 0);
      return size < 0 ? null : copyCellText(type, buffer, start, at);
    });
  });
}

/** The reverse of `copy-cells.ts`. */
function copyCellText({ type, scale = 0 }: ColumnType, bytes: Buffer, start: number, end: number): string {
  switch (type) {
    case "text":
      return bytes.toString("utf8", start, end);
    case "integer":
      return String(bytes.readBigInt64BE(start));
    case "float":
      return String(bytes.readDoubleBE(start));
    case "boolean":
      return String(bytes[start] === 1);
    case "date":
      return dateOfDay(COPY_EPOCH + bytes.readInt32BE(start))!;
    case "time":
      return timeOf(bytes.readBigInt64BE(start));
    case "timestamp": {
      const micros = bytes.readBigInt64BE(start);
      const ofDay = ((micros % MICROS_A_DAY) + MICROS_A_DAY) % MICROS_A_DAY;
      return `${dateOfDay(COPY_EPOCH + Number((micros - ofDay) / MICROS_A_DAY))} ${timeOf(ofDay)}`;
    }
    case "decimal": {
      let units = 0n;
      for (let group = start + 8; group < end; group += 2) units = units * 10_000n + BigInt(bytes.readInt16BE(group));
      const decimals = 4 * (bytes.readInt16BE(start) - 1 - bytes.readInt16BE(start + 2));
      units = (units * 10n ** BigInt(scale)) / 10n ** BigInt(decimals);
      return scaledText(bytes.readInt16BE(start + 4) === 0 ? units : -units, scale);
    }
  }
}

const timeOf = (micros: bigint) => timeText(Number(micros / 1_000_000n), String(micros % 1_000_000n).padStart(6, "0"));
