// A document's bytes as pieces of text, none of which splits a character.
import { isAscii, isUtf8 } from "node:buffer";

/** Stands for bytes that the encoding does not allow. No decoded text can hold half of a surrogate pair. */
const BAD_BYTES = "\udcff";
const REPLACEMENT = "\xef\xbf\xbd";

/** Where text first had such bytes, or -1. The same unit also ends some whole pairs. */
export const badBytesIn = (text: string): number => (text.includes(BAD_BYTES) ? text.search(/\udcff/u) : -1);

function decoded(bytes: Buffer): string {
  if (isAscii(bytes)) return bytes.toString("latin1");
  if (isUtf8(bytes)) return bytes.toString();
  // A file may hold U+FFFD in its own right.
  const parts = bytes.toString("latin1").split(REPLACEMENT);
  return parts.map((part) => Buffer.from(part, "latin1").toString().replaceAll("\ufffd", BAD_BYTES)).join("\ufffd");
}

/** Where the last character starts, if it is not all there; else the end. */
function wholeUpTo(bytes: Buffer): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back]!;
    if (byte < 0x80) break;
    if (byte >= 0xc0) return back < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}

/** Returns whether the bytes end with a whole character. An end-of-file mark is left out. */
export async function* textPieces(utf8: AsyncIterable<Buffer>, pieceBytes: number): AsyncGenerator<string, boolean> {
  const CTRL_Z = 0x1a;
  let held: Buffer = Buffer.alloc(0);
  for await (const chunk of utf8) {
    for (let at = 0; at < chunk.length; at += pieceBytes) {
      const piece = chunk.subarray(at, at + pieceBytes);
      const bytes = held.length > 0 ? Buffer.concat([held, piece]) : piece;
      const end = bytes.at(-1) === CTRL_Z ? bytes.length - 1 : wholeUpTo(bytes);
      held = Buffer.from(bytes.subarray(end));
      yield decoded(bytes.subarray(0, end));
    }
  }
  return held.length === 0 || held[0] === CTRL_Z;
}
