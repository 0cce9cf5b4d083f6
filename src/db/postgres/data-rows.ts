// Takes a large result's rows off the socket, ahead of the driver. It would decode each cell with a call of its own and
// send each row through several events, which takes three times as long as the server does to send them.
import type { Duplex } from "node:stream";
import { textSlicer } from "../../values/text.js";
import type { Cell } from "../database.js";

const DATA_ROW = 0x44;
/** A message starts with its kind, and a length that counts itself. */
const HEADER_BYTES = 5;

interface TakenRows {
  rows: Cell[][];
  /** Their size on the wire. */
  bytes: number;
}

export type TakeRows = <Result>(query: () => Promise<Result>) => Promise<TakenRows & { result: Result }>;

/**
 * For a socket that is between two messages. The result runs a query, whose rows then come from here, while the driver
 * hears every other message. No other query may be under way.
 */
export function interceptRows(socket: Duplex): TakeRows {
  const listeners = socket.listeners("data") as ((bytes: Buffer) => void)[];
  const passOn = (bytes: Buffer) => bytes.length > 0 && listeners.forEach((listener) => listener(bytes));
  let taken: TakenRows | null = null;
  /** How much is still to come of a message for the driver. */
  let passing = 0;
  /** The start of a header or a row, and how much more it needs. */
  let parts: Buffer[] = [];
  let missing = 0;

  function read(bytes: Buffer): void {
    let sliceText: ReturnType<typeof textSlicer> | undefined;
    let [passFrom, at] = [0, passing];
    while (at < bytes.length) {
      const hasHeader = at + HEADER_BYTES <= bytes.length;
      const end = hasHeader ? at + 1 + int32At(bytes, at + 1) : at + HEADER_BYTES;
      if (hasHeader && (!taken || bytes[at] !== DATA_ROW)) {
        at = end;
        continue;
      }
      if (passFrom < at) passOn(bytes.subarray(passFrom, at));
      if (end > bytes.length) {
        [parts, missing, passing] = [[bytes.subarray(at)], end - bytes.length, 0];
        return;
      }
      taken!.rows.push(cellsAt(bytes, at + HEADER_BYTES, (sliceText ??= textSlicer(bytes))));
      taken!.bytes += end - at;
      passFrom = at = end;
    }
    passing = at - bytes.length;
    passOn(bytes.subarray(passFrom));
  }

  socket.removeAllListeners("data").on("data", (bytes: Buffer) => {
    while (missing > 0 && bytes.length > 0) {
      const part = bytes.subarray(0, missing);
      bytes = bytes.subarray(part.length);
      parts.push(part);
      if ((missing -= part.length) === 0) read(Buffer.concat(parts.splice(0)));
    }
    if (bytes.length > 0) read(bytes);
  });

  return async (query) => {
    const own = (taken = { rows: [], bytes: 0 });
    try {
      const result = await query();
      return { ...own, result };
    } finally {
      taken = null;
    }
  };
}

function int32At(bytes: Buffer, at: number): number {
  return (bytes[at]! << 24) | (bytes[at + 1]! << 16) | (bytes[at + 2]! << 8) | bytes[at + 3]!;
}

/** A row is its number of cells, then each one's length, which is -1 for NULL, and its text. */
function cellsAt(bytes: Buffer, at: number, sliceText: (start: number, end: number) => string): Cell[] {
  const cells = new Array<Cell>((bytes[at]! << 8) | bytes[at + 1]!);
  at += 2;
  for (let i = 0; i < cells.length; i++) {
    const length = int32At(bytes, at);
    at += 4;
    cells[i] = length < 0 ? null : sliceText(at, (at += length));
  }
  return cells;
}
