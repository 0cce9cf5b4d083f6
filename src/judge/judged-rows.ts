// A file's typed rows wait in a spool until the verdict. Then each table takes those that are its own.
import { wordsOf } from "../values/arena.js";
import { WORDS, type FingerprintedBlock } from "../values/fingerprint.js";
import { copyBytes, viewOf, type RowBlock } from "../values/packed-rows.js";
import { Fate, fateOf, type Fates } from "./diff/fates.js";
import { pickWords } from "./pick.js";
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

/** The words of a piece at which the fingerprints of its `count` rows start, and their bytes. */
const fingerprintsAt = (count: number) => 2 * count + 2;
const bytesAt = (count: number) => fingerprintsAt(count) + WORDS * count;

function blockOf(piece: Uint8Array): FingerprintedBlock {
  const words = wordsOf(piece);
  const count = words[0]!;
  const linesAt = count + 2;
  return {
    offsets: words.subarray(1, linesAt),
    lines: words.subarray(linesAt, fingerprintsAt(count)),
    fingerprints: words.subarray(fingerprintsAt(count), bytesAt(count)),
    bytes: piece.subarray(4 * bytesAt(count)),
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

export function withFate(lines: Int32Array, fates: Fates, least: number): number[] {
  const picked: number[] = [];
  for (let row = 0; row < lines.length; row++) {
    const fate = fateOf(fates, lines[row]!);
    if (fate >= least && fate <= Fate.opened) picked.push(row);
  }
  return picked;
}

function pickRows(block: FingerprintedBlock, picked: number[]): FingerprintedBlock {
  if (picked.length === block.lines.length) return block;
  const offsets = new Int32Array(picked.length + 1);
  picked.forEach((row, i) => (offsets[i + 1] = offsets[i]! + block.offsets[row + 1]! - block.offsets[row]!));
  const bytes = new Uint8Array(offsets[picked.length]!);
  const lines = new Int32Array(picked.length);
  const [from, to] = [viewOf(block.bytes), viewOf(bytes)];
  picked.forEach((row, i) => {
    copyBytes(from, block.offsets[row]!, block.offsets[row + 1]!, to, offsets[i]!);
    lines[i] = block.lines[row]!;
  });
  return { bytes, offsets, lines, fingerprints: pickWords(block.fingerprints, WORDS, picked) };
}

/** The rows' own bytes come last in a piece, and are left unread. */
export function* spooledFingerprints(spooled: Spooled): Generator<Pick<FingerprintedBlock, "lines" | "fingerprints">> {
  const read = spoolReader(spooled);
  for (let piece = 0; piece < spooled.ends.length; piece++)
    yield blockOf(read(piece, 0, 4 * bytesAt(wordsOf(read(piece, 0, 4))[0]!)));
}

export function* openedFingerprints({ spooled, fates }: JudgedRows): Generator<Int32Array> {
  for (const { lines, fingerprints } of spooledFingerprints(spooled))
    yield pickWords(fingerprints, WORDS, withFate(lines, fates, Fate.opened));
}

/** The bytes of the opened rows at these places among them, which rise. No other row's are read. Each is good until the next. */
export function* openedRowsAt({ spooled, fates }: JudgedRows, places: number[]): Generator<Uint8Array> {
  const [read, readRow] = [spoolReader(spooled), spoolReader(spooled)];
  for (let piece = 0, passed = 0, next = 0; next < places.length; piece++) {
    const count = wordsOf(read(piece, 0, 4))[0]!;
    const { offsets, lines } = blockOf(read(piece, 0, 4 * fingerprintsAt(count)));
    const opened = withFate(lines, fates, Fate.opened);
    for (; next < places.length && places[next]! < passed + opened.length; next++) {
      const row = opened[places[next]! - passed]!;
      yield readRow(piece, 4 * bytesAt(count) + offsets[row]!, 4 * bytesAt(count) + offsets[row + 1]!);
    }
    passed += opened.length;
  }
}
