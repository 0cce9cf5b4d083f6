// EBCDIC as an `Encoding`, and what tells it from ASCII.
import { ebcdicCharacters } from "../../spec/ebcdic.js";
import type { Encoding } from "../bytes/encoding.js";
import { singleByteToUtf8 } from "../bytes/single-byte.js";

const [NEW_LINE, LINE_FEED, RETURN] = [0x15, 0x25, 0x0d];
const SAMPLED_BYTES = 4096;

/** `head` shows which of the two line ends the file has. */
export function ebcdicEncoding(name: string, head: Buffer): Encoding {
  const characters = [...ebcdicCharacters(name)];
  const lf = head.find((byte) => byte === NEW_LINE || byte === LINE_FEED) ?? LINE_FEED;
  const byteOf = new Map([...characters.map((character, byte) => [character, byte] as const), ["\n", lf]]);
  return {
    name,
    mark: Buffer.alloc(0),
    lf: Buffer.of(lf),
    cr: Buffer.of(RETURN),
    encode: (text) => Buffer.from([...text].map((character) => byteOf.get(character) ?? byteOf.get("?")!)),
    decodeLoosely: (bytes) => Array.from(bytes, (byte) => characters[byte]).join(""),
    toUtf8: singleByteToUtf8(characters),
  };
}

/** Whether bytes are mostly EBCDIC's spaces, digits and letters. It only ever words advice. */
export function looksEbcdic(head: Buffer): boolean {
  const sample = head.subarray(0, SAMPLED_BYTES);
  const count = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;
  const [asEbcdic, asAscii] = [ebcdicEncoding("cp037", sample).decodeLoosely(sample), sample.toString("latin1")];
  const plain = count(asEbcdic, /[ \dA-Za-z]/g);
  // Greek and Cyrillic code pages have their letters in the same places, but ASCII's spaces, digits and line ends.
  const ascii = count(asAscii, /[ \d\n]/g);
  return plain >= 8 && 3 * plain > sample.length && plain > 5 * ascii && plain > count(asAscii, /[A-Za-z]/g);
}
