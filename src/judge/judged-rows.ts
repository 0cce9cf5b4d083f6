// A file's typed rows wait in a spool until the verdict. Then each table takes those that are its own.
import { wordsOf } from "../values/arena.js";
import { Intent, INTENT_WORD, WORDS, type FingerprintedBlock } from "../values/fingerprint.js";
import { copyBytes, viewOf, type RowBlock } from "../values/packed-rows.js";
import { Fate, fateOf, type Fates } from "./diff/fates.js";
import { piecesOf, spoolReader, type Spool, type Spooled } from "./spool.js";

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

function blockOf(piece: Uint8Array): FingerprintedBlock {
  const words = wordsOf(piece);
  const count = words[0]!;
  const [linesAt, fingerprintsAt, bytesAt] = [count + 2, 2 * count + 2, (2 + WORDS) * count + 2];
  return {
    offsets: words.subarray(1, linesAt),
    lines: words.subarray(linesAt, fingerprintsAt),
    fingerprints: words.subarray(fingerprintsAt, bytesAt),
    bytes: piece.subarray(4 * bytesAt),
  };
}

/** Every record, whatever its fate. Each block is good until the next is asked for. */
export function* spooledBlocks(spooled: Spooled): Generator<FingerprintedBlock> {
  for (const piece of piecesOf(spooled)) yield blockOf(piece);
}

/** Each block is good until the next is asked for. */
export function* selectRows({ spooled, fates }: JudgedRows, selection: Selection): Generator<FingerprintedBlock> {
  for (const block of spooledBlocks(spooled)) {
    const picked = withFate(block.lines, fates, Fate[selection]);
    if (picked.length > 0) yield pickRows(block, picked);
  }
}

function withFate(lines: Int32Array, fates: Fates, least: number): number[] {
  const picked: number[] = [];
  for (let row = 0; row < lines.length; row++) {
    const fate = fateOf(fates, lines[row]!);
    if (fate >= least && fate <= Fate.opened) picked.push(row);
  }
  return picked;
}

function soundRows({ lines, fingerprints }: FingerprintedBlock): number[] {
  const picked: number[] = [];
  for (let row = 0; row < lines.length; row++)
    if (fingerprints[row * WORDS + INTENT_WORD]! < Intent.rejected) picked.push(row);
  return picked;
}

/** Gives out the rows that have no problem of their own, while their spool is still being filled. */
export function followRows(spooled: Spooled) {
  let state: "growing" | "whole" | "stopped" = "growing";
  let wake = () => {};
  /** At a pace of 1 they keep up with the spool. At less, they have taken that share of it when it is whole. */
  async function* blocks(pace: number): AsyncGenerator<FingerprintedBlock> {
    const read = spoolReader(spooled);
    for (let piece = 0; ; piece++) {
      while (state === "growing" && piece >= pace * spooled.ends.length)
        await new Promise<void>((resolve) => (wake = resolve));
      if (state === "stopped" || piece === spooled.ends.length) return;
      const block = blockOf(read(piece));
      const picked = soundRows(block);
      if (picked.length > 0) yield pickRows(block, picked);
    }
  }
  return {
    blocks,
    /** To be called after each change of the spool, and with `stopped` before it is closed. */
    note(now: typeof state): void {
      state = now;
      wake();
    },
  };
}

function pickRows(block: FingerprintedBlock, picked: number[]): FingerprintedBlock {
  if (picked.length === block.lines.length) return block;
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
