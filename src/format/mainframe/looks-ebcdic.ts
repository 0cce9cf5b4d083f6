// Tells EBCDIC from ASCII.
import { ebcdicEncoding } from "../bytes/encoding.js";

const SAMPLED_BYTES = 4096;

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
