// Digests of keys and typed values, in 32-bit lanes, since a call into a hash library for each row would cost more
// than reading it. They are stored with every version: a change here needs a migration, and a test pins them.
import { copyOfWords, type Arena } from "../../values/arena.js";
import { INTENT_WORD, KEY_WORDS, LINE_WORD, VALUES_WORD, WORDS } from "../../values/fingerprint.js";
import { IN_BYTES, type Cells } from "./cells.js";
import { loopsOver } from "./flat-cells.js";

/** Takes in one word. For a given state each word gives another result, and so does each state for a given word. */
function absorb(state: number, word: number, first: number, second: number): number {
  state = Math.imul(state ^ word, first);
  state = Math.imul(state ^ (state >>> 15), second);
  return state ^ (state >>> 16);
}

const hasherFor = loopsOver((flat) => {
  const arrays = { ...flat, halves: new Int32Array(flat.numbers.buffer), fingerprints: new Int32Array(flat.room) };

  /**
   * Adds a 64-bit digest of each cell to two words of its row's fingerprint. NULL adds nothing, and the sum does not
   * depend on order, so a new column, or columns moved in the spec, open no versions.
   */
  function addColumn(first: number, stop: number, seedA: number, seedB: number, word: number): void {
    const { view, numbers, starts, ends, halves, fingerprints } = arrays;
    for (let cell = first; cell < stop; cell++, word += WORDS) {
      const number = numbers[cell]!;
      if (number !== number) continue;
      let a = seedA | 0;
      let b = seedB | 0;
      let last: number;
      let size: number;
      if (number === IN_BYTES) {
        let at = starts[cell]!;
        const end = ends[cell]!;
        size = end - at;
        for (; at + 4 <= end; at += 4) {
          const next = view.getInt32(at, true);
          a = absorb(a, next, 0x21f0aaad, 0x735a2d97);
          b = (absorb(b, next, 0x7feb352d, 0x846ca68b | 0) + a) | 0;
        }
        last = view.getInt32(at, true) & ~(-1 << (8 * (end - at)));
      } else {
        last = halves[2 * cell]!;
        size = halves[2 * cell + 1]!;
      }
      // Three rounds, each of one lane into the other, so that both words depend on every bit.
      a = absorb(a, (last + b) | 0, 0x21f0aaad, 0x735a2d97);
      b = absorb(b, (size + a) | 0, 0x7feb352d, 0x846ca68b | 0);
      a = absorb(a, b, 0x85ebca6b | 0, 0xc2b2ae35 | 0);
      fingerprints[word] = (fingerprints[word]! + a) | 0;
      fingerprints[word + 1] = (fingerprints[word + 1]! + b) | 0;
    }
  }

  return { ...arrays, addColumn };
});

function markRows(fingerprints: Int32Array, lines: Int32Array, intents: Uint8Array): void {
  for (let row = 0; row < lines.length; row++) {
    fingerprints[row * WORDS + INTENT_WORD] = intents[row]!;
    fingerprints[row * WORDS + LINE_WORD] = lines[row]!;
  }
}

function seedsOf(role: string, name: string): Int32Array {
  const seeds = Int32Array.of(0x243f6a88, 0x13198a2e);
  for (const byte of Buffer.from(`${role} ${name}`)) {
    seeds[0] = absorb(seeds[0]!, byte, 0x21f0aaad, 0x735a2d97);
    seeds[1] = absorb(seeds[1]!, seeds[0]!, 0x7feb352d, 0x846ca68b | 0);
  }
  return seeds;
}

/** `names` are the vectors' column names. The result has a fingerprint for each row of the batch. */
export function rowHasher(cells: Cells, names: string[], key: string[]) {
  const passes = names.flatMap((name, i) => {
    const words = key.includes(name) ? [0, KEY_WORDS / 2] : [VALUES_WORD];
    return words.map((word) => ({ column: i, word, seeds: seedsOf(String(word), name) }));
  });
  return (lines: Int32Array, intents: Uint8Array, arena: Arena): Int32Array => {
    const rows = lines.length;
    const hasher = hasherFor(cells.inFixedArrays(rows * WORDS));
    const fingerprints = hasher.fingerprints.subarray(0, rows * WORDS).fill(0);
    for (const { column, seeds, word } of key.length > 0 ? passes : [])
      hasher.addColumn(column * rows, (column + 1) * rows, seeds[0]!, seeds[1]!, word);
    markRows(fingerprints, lines, intents);
    return copyOfWords(arena, fingerprints);
  };
}
