// One join of a file's fingerprints with the baseline's gives duplicates, changes and deletions.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { Intent, INTENT_WORD, LINE_WORD, LOAD_WORD, VALUES_WORD, WORDS } from "../../values/fingerprint.js";
import type { Closings } from "./closings.js";
import { Fate, setFate, type Fates } from "./fates.js";
import type { Partitions } from "./partitions.js";

export interface Diff {
  inserted: number;
  updated: number;
  unchanged: number;
  deleted: number;
  duplicates: number;
  contradicted: number;
  rewriting: number;
  /** Rows that go to the import table. */
  accepted: number;
  fates: Fates;
  /** For some of the contradicted lines, a line that contradicts it. */
  otherLines: Map<number, number>;
}

const MOST_OTHER_LINES = 100_000;
const Stored = { absent: 0, same: 1, different: 2 } as const;

export function emptyDiff(): Diff {
  const counts = {
    inserted: 0,
    updated: 0,
    unchanged: 0,
    deleted: 0,
    duplicates: 0,
    contradicted: 0,
    rewriting: 0,
    accepted: 0,
  };
  return { ...counts, fates: { halves: new Uint8Array(0) }, otherLines: new Map() };
}

/** Without a key there is nothing to compare: every sound row is new. */
export function openEveryRow(diff: Diff, fingerprints: Int32Array): void {
  for (let at = 0; at < fingerprints.length; at += WORDS) {
    if (fingerprints[at + INTENT_WORD] !== Intent.keep) continue;
    setFate(diff.fates, fingerprints[at + LINE_WORD]!, Fate.opened);
    diff.inserted++;
    diff.accepted++;
  }
}

/** One partition's distinct keys, each with the row that stands for it, in an open-addressed hash table. */
class Keys {
  size = 0;
  rows = new Int32Array(0);
  /** A line that contradicts the key's row, or 0. */
  contradictedAt = new Int32Array(0);
  stored = new Uint8Array(0);
  #slots = new Int32Array(0);
  /** Where the key last searched for would go. */
  #free = 0;

  reset(most: number): void {
    if (this.stored.length <= most) {
      const room = 2 ** Math.ceil(Math.log2(most + 1));
      [this.rows, this.contradictedAt] = [new Int32Array(room * WORDS), new Int32Array(room)];
      [this.stored, this.#slots] = [new Uint8Array(room), new Int32Array(2 * room)];
    } else this.#slots.fill(0);
    this.size = 0;
  }

  /** The key's number, or -1. */
  find(page: Int32Array, at: number): number {
    const { rows } = this;
    const slots = this.#slots;
    const mask = slots.length - 1;
    for (let slot = page[at]! & mask; ; slot = (slot + 1) & mask) {
      const key = slots[slot]! - 1;
      if (key < 0) {
        this.#free = slot;
        return -1;
      }
      const row = key * WORDS;
      if (
        rows[row] === page[at] &&
        rows[row + 1] === page[at + 1] &&
        rows[row + 2] === page[at + 2] &&
        rows[row + 3] === page[at + 3]
      )
        return key;
    }
  }

  /** Adds the key that `find` has just missed. */
  add(page: Int32Array, at: number): void {
    const key = this.size++;
    this.#slots[this.#free] = key + 1;
    this.contradictedAt[key] = this.stored[key] = 0;
    this.setRow(key, page, at);
  }

  setRow(key: number, page: Int32Array, at: number): void {
    for (let word = 0; word < WORDS; word++) this.rows[key * WORDS + word] = page[at + word]!;
  }

  hasValues(key: number, page: Int32Array, at: number): boolean {
    const row = key * WORDS + VALUES_WORD;
    return this.rows[row] === page[at + VALUES_WORD] && this.rows[row + 1] === page[at + VALUES_WORD + 1];
  }

  /** Whether the key's row and this one say the same. Two deletions do, whatever else they hold. */
  agrees(key: number, page: Int32Array, at: number): boolean {
    const intent = page[at + INTENT_WORD];
    return this.rows[key * WORDS + INTENT_WORD] === intent && (intent !== Intent.keep || this.hasValues(key, page, at));
  }
}

export function diffPartitions(
  spec: EntitySpec,
  file: Partitions,
  baseline: Partitions,
  diff: Diff,
  closings: Closings,
): void {
  const keys = new Keys();
  for (let partition = 0; partition < file.count; partition++) {
    keys.reset(file.sizeOf(partition));
    for (const page of file.pagesOf(partition)) addRows(keys, page, spec.duplicates === "last", diff);
    for (const page of baseline.pagesOf(partition)) matchBaseline(keys, page, spec.mode, diff, closings);
    if (decideKeys(keys, spec.mode, diff))
      for (const page of file.pagesOf(partition)) markContradicted(keys, page, diff);
  }
}

/** Every sound row counts as a duplicate, until it turns out to stand for its key or to be contradicted. */
function addRows(keys: Keys, page: Int32Array, lastWins: boolean, diff: Diff): void {
  for (let at = 0; at < page.length; at += WORDS) {
    const intent = page[at + INTENT_WORD]!;
    if (intent === Intent.keyless) continue;
    if (intent !== Intent.rejected) diff.duplicates++;
    const key = keys.find(page, at);
    if (key < 0) keys.add(page, at);
    else if (keys.agrees(key, page, at)) continue;
    else if (lastWins) keys.setRow(key, page, at);
    else keys.contradictedAt[key] ||= page[at + LINE_WORD]!;
  }
}

function matchBaseline(keys: Keys, page: Int32Array, mode: EntitySpec["mode"], diff: Diff, closings: Closings): void {
  for (let at = 0; at < page.length; at += WORDS) {
    const key = keys.find(page, at);
    let closes: boolean;
    if (key < 0) {
      closes = mode === "snapshot";
      if (closes) diff.deleted++;
    } else {
      // A baseline that is read by key repeats a key that the file repeats.
      if (keys.stored[key] !== Stored.absent) continue;
      const intent = keys.rows[key * WORDS + INTENT_WORD];
      const isSame = intent === Intent.keep && keys.hasValues(key, page, at);
      keys.stored[key] = isSame ? Stored.same : Stored.different;
      closes = !isSame && mode !== "append" && intent !== Intent.rejected && keys.contradictedAt[key] === 0;
    }
    if (closes) closings.add(page[at + LOAD_WORD]!, page[at + LINE_WORD]!);
  }
}

/** Returns whether any key is contradicted. */
function decideKeys(keys: Keys, mode: EntitySpec["mode"], diff: Diff): boolean {
  let anyContradicted = false;
  for (let key = 0; key < keys.size; key++) {
    const intent = keys.rows[key * WORDS + INTENT_WORD];
    const stored = keys.stored[key];
    if (keys.contradictedAt[key] !== 0) anyContradicted = true;
    if (keys.contradictedAt[key] !== 0 || intent === Intent.rejected) continue;
    let fate: number = Fate.accepted;
    if (intent === Intent.delete && stored !== Stored.absent) diff.deleted++;
    else if (intent === Intent.delete || stored === Stored.same) diff.unchanged++;
    else if (stored === Stored.different && mode === "append") fate = Fate.rewriting;
    else {
      fate = Fate.opened;
      if (stored === Stored.absent) diff.inserted++;
      else diff.updated++;
    }
    if (fate === Fate.rewriting) diff.rewriting++;
    else diff.accepted++;
    diff.duplicates--;
    setFate(diff.fates, keys.rows[key * WORDS + LINE_WORD]!, fate);
  }
  return anyContradicted;
}

function markContradicted(keys: Keys, page: Int32Array, diff: Diff): void {
  for (let at = 0; at < page.length; at += WORDS) {
    if (page[at + INTENT_WORD]! >= Intent.rejected) continue;
    const key = keys.find(page, at);
    if (keys.contradictedAt[key] === 0) continue;
    const line = page[at + LINE_WORD]!;
    setFate(diff.fates, line, Fate.contradicted);
    diff.contradicted++;
    diff.duplicates--;
    const other = keys.agrees(key, page, at) ? keys.contradictedAt[key]! : keys.rows[key * WORDS + LINE_WORD]!;
    if (diff.otherLines.size < MOST_OTHER_LINES) diff.otherLines.set(line, other);
  }
}
