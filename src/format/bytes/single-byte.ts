// Code pages with a byte for each character, turned into UTF-8 through a table.
import { isAscii } from "node:buffer";

const NOT_UTF8 = 0xff;

/** For each byte, its character's UTF-8 in the three low bytes of a word, and their number in the fourth. */
export function utf8Table(characters: (string | null)[]): Uint32Array {
  return Uint32Array.from(characters, (character) => {
    const bytes = character === null ? Buffer.of(NOT_UTF8) : Buffer.from(character);
    return bytes.readUIntLE(0, bytes.length) + bytes.length * 2 ** 24;
  });
}

/** Writes the UTF-8 of `bytes` from `start` to `end` at `size` in `output`, and returns where it ends. */
export function putUtf8(table: Uint32Array, bytes: Buffer, start: number, end: number, output: Buffer, size: number) {
  for (let at = start; at < end; at++) {
    const word = table[bytes[at]!]!;
    output[size++] = word;
    if (word < 2 ** 25) continue;
    output[size++] = word >> 8;
    if (word >= 3 * 2 ** 24) output[size++] = word >> 16;
  }
  return size;
}

/** Takes each byte's character. A C1 control is no text, and U+FFFD stands for a byte that the code page leaves out. */
export function singleByteToUtf8(characters: string[]) {
  const table = utf8Table(characters.map((character) => (/[\x80-\x9f\ufffd]/.test(character) ? null : character)));
  const keepsAscii = characters.slice(0, 0x80).every((character, byte) => character.charCodeAt(0) === byte);
  return async function* (chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      if (keepsAscii && isAscii(chunk)) yield chunk;
      else {
        const output = Buffer.allocUnsafe(3 * chunk.length);
        yield output.subarray(0, putUtf8(table, chunk, 0, chunk.length, output, 0));
      }
    }
  };
}
