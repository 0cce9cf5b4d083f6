// A file's typed rows wait in a spool until the verdict. Then each table takes those that are its own.
import { wordsOf } from "../values/arena.js";
import { WORDS, type FingerprintedBlock } from "../values/fingerprint.js";
import { copyBytes, viewOf, type RowBlock } from "../values/packed-rows.js";
import { Fate, fateOf, type Fates } from "./diff/fates.js";
import { piecesOf, type Spool, type Spooled } from "./spool.js";

/** Plain data, so that another thread can read the rows. */
export interface JudgedRows {
  spooled: Spooled;
  fates: Fates;
}

/** The rows that passed, each key once; or just those that open a version. */
export type Selection = "accepted" | "opened";

export function spoolRows(spool: Spool, { bytes, offsets, lines }: RowBlock, fingerprints: Int32Array): void {
  spool.append(Int32Array.of(lines.length), offsets, lines, fingerprints, bytes);
}

/** Every record, whatever its fate. Each block is good until the next is asked for. */
export function* spooledBlocks(spooled: Spooled): Generator<FingerprintedBlock> {
  for (const piece of piecesOf(spooled)) {
    const words = wordsOf(piece);
    const count = words[0]!;
    const [linesAt, fingerprintsAt, bytesAt] = [count + 2, 2 * count + 2, (2 + WORDS) * count + 2];
    yield {
      offsets: words.subarray(1, linesAt),
      lines: words.subarray(linesAt, fingerprintsAt),
      fingerprints: words.subarray(fingerprintsAt, bytesAt),
      bytes: piece.subarray(4 * bytesAt),
    };
  }
}

/** Each block is good until the next is asked for. */
export function* selectRows({ spooled, fates }: JudgedRows, selection: Selection): Generator<FingerprintedBlock> {
  const least = Fate[selection];
  for (const block of spooledBlocks(spooled)) {
    const { lines } = block;
    const picked: number[] = [];
    for (let row = 0; row < lines.length; row++) {
      const fate = fateOf(fates, lines[row]!);
      if (fate >= least && fate <= Fate.opened) picked.push(row);
    }
    if (picked.length > 0) yield picked.length === lines.length ? block : pickRows(block, picked);
  }
}

function pickRows(block: FingerprintedBlock, picked: number[]): FingerprintedBlock {
  const offsets = new Int32Array(picked.length + 1);
  picked.forEach((row, i) => (offsets[i + 1] = offsets[i]! + block.offsets[row + 1]! - block.offsets[row]!));
  const bytes = new Uint8Array(offsets[picked.length]!);
  const [lines, fingerprints] = [new Int32Array(picked.length), new Int32Array(picked.length * WORDS)];
  const [from, to] = [viewOf(block.bytes), viewOf(bytes)];
  picked.forEach((row, i) => {
    copyBytes(from, block.offsets[row]!, block.offsets[row + 1]!, to, offsets[i]!);
    lines[i] = block.lines[row]!;
    for (let word = 0; word < WORDS; word++) fingerprints[i * WORDS + word] = block.fingerprints[row * WORDS + word]!;
  });
  return { bytes, offsets, lines, fingerprints };
}

export function* openedFingerprints(rows: JudgedRows): Generator<Int32Array> {
  for (const block of selectRows(rows, "opened")) yield block.fingerprints;
}
