// Tells records that have no line ends, and their length, from how a file's bytes repeat.
import { type CodePage, codePageOf } from "../../format/mainframe/record-lines.js";
import { DELIMITERS } from "../../format/text/fields.js";

const SAMPLED_BYTES = 2 ** 15;
const [SHORTEST, LONGEST] = [4, 4096];
/** The share of a record's changes of kind that must recur in the next. Record types differ, so it is not high. */
const LEAST_FIT = 0.3;
/** A multiple of the length fits as well as the length itself, and better where values come in cycles. */
const NEAR_BEST = 0.5;

function kindsOf({ characters }: CodePage): number[] {
  return characters.map((character) => [/ /, /\d/, /\p{L}/u, /\u2800/].findIndex((kind) => kind.test(character)) + 1);
}

/** Text that has line ends has no other controls to speak of. */
export function hasLines(text: string): boolean {
  return /[\r\n]/.test(text) && (text.match(/[^\P{Cc}\t\r\n\f]/gu)?.length ?? 0) * 200 <= text.length;
}

/** Null where the bytes are lines, or do not repeat. `whole` says that they are all of the body. */
export function recordLengthOf(head: Buffer, whole: boolean, encoding: string): number | null {
  const page = codePageOf(encoding);
  const sample = head.subarray(0, SAMPLED_BYTES);
  const text = page.decode(sample);
  const isPlain = !/\p{Cc}/u.test(text.trimEnd().replaceAll("\t", ""));
  if (
    hasLines(text.trimEnd()) ||
    (isPlain && DELIMITERS.some((delimiter) => text.split(delimiter).length > text.length / 40))
  )
    return null;

  const kinds = kindsOf(page);
  const changes = sample.map((byte, at) => {
    const [before, kind] = [kinds[sample[at - 1] ?? byte]!, kinds[byte]!];
    return before === kind ? 0 : 1 + 5 * before + kind;
  });
  const places = [...changes.keys()].filter((at) => changes[at] !== 0);
  const sizes = [head.length, head.length - (/\r?\n$/.exec(page.decode(head.subarray(-2)))?.[0].length ?? 0)];
  const fits = new Map<number, number>();
  for (let length = SHORTEST; length <= Math.min(LONGEST, sample.length / 2); length++) {
    if (whole && sizes.every((size) => size % length !== 0)) continue;
    let [compared, alike] = [0, 0];
    for (const at of places) {
      if (at + length >= changes.length) break;
      compared++;
      if (changes[at + length] === changes[at]) alike++;
    }
    // A few changes may recur by chance.
    fits.set(length, alike / (compared + 2));
  }
  const [longest = 0, best = 0] = [...fits].sort((a, b) => b[1] - a[1])[0] ?? [];
  if (best < LEAST_FIT) return null;
  return [...fits].find(([length, fit]) => longest % length === 0 && fit >= NEAR_BEST * best)![0];
}
