// The join of one partition, through an open-addressed hash table of the file's distinct keys.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { Intent, INTENT_WORD, LINE_WORD, LOAD_WORD, VALUES_WORD, WORDS } from "../../values/fingerprint.js";
import { withFixedArrays } from "../../values/fixed-arrays.js";
import { Fate, setFate, type Fates } from "./fates.js";
import type { VersionCollector } from "./version-list.js";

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
  /** Keys of known records that judged rows contradict. Only judging every record can tell what becomes of those. */
  disputed: number;
  fates: Fates;
  /** For some of the contradicted lines, a line that contradicts it. */
  otherLines: Map<number, number>;
}

/** The stored versions that the file ends, and those that stay current although their row in it is rejected. */
export interface AffectedVersions {
  closed: VersionCollector;
  /** Those of `closed` that no new version follows. */
  deleted: VersionCollector;
  withheld: VersionCollector;
}

interface Join extends AffectedVersions {
  mode: EntitySpec["mode"];
  lastWins: boolean;
  /** The lines that open a version even if it equals the last, since what told the two apart has been erased. */
  opening: Set<number> | null;
  /** How many fingerprints `file` gives. */
  rows: number;
  file(): Iterable<Int32Array>;
  baseline(): Iterable<Int32Array>;
  diff: Diff;
}

const MOST_OTHER_LINES = 100_000;
const PAGE_WORDS = 512 * WORDS;
const Stored = { absent: 0, same: 1, different: 2 } as const;

export const joinerFor = withFixedArrays(2 ** 16, (room) => {
  const arrays = {
    /** The fingerprints in hand. */
    page: new Int32Array(PAGE_WORDS),
    /** For each key, the row that stands for it; a line that contradicts that, or 0; and what is stored for it. */
    rows: new Int32Array(room * WORDS),
    contradictedAt: new Int32Array(room),
    stored: new Uint8Array(room),
    /** A key's number plus one, or 0. */
    slots: new Int32Array(4 * room),
  };
  const table = { keys: 0, mask: 0 };

  /** The key's slot, or the empty one where it would go. */
  function slotOf(at: number): number {
    const { page, rows, slots } = arrays;
    const { mask } = table;
    for (let slot = page[at]! & mask; ; slot = (slot + 1) & mask) {
      const row = (slots[slot]! - 1) * WORDS;
      if (
        row < 0 ||
        (rows[row] === page[at] &&
          rows[row + 1] === page[at + 1] &&
          rows[row + 2] === page[at + 2] &&
          rows[row + 3] === page[at + 3])
      )
        return slot;
    }
  }

  function setRow(key: number, at: number): void {
    const { page, rows } = arrays;
    for (let word = 0; word < WORDS; word++) rows[key * WORDS + word] = page[at + word]!;
  }

  function hasValues(key: number, at: number): boolean {
    const { page, rows } = arrays;
    const row = key * WORDS + VALUES_WORD;
    return rows[row] === page[at + VALUES_WORD] && rows[row + 1] === page[at + VALUES_WORD + 1];
  }

  /** Whether the key's row and this one say the same. Two deletions do, whatever else they hold. */
  function agrees(key: number, at: number): boolean {
    const intent = arrays.page[at + INTENT_WORD];
    return arrays.rows[key * WORDS + INTENT_WORD] === intent && (intent !== Intent.keep || hasValues(key, at));
  }

  /** Every sound row counts as a duplicate, until it turns out to stand for its key or to be contradicted. */
  function addRows(length: number, { lastWins, opening, diff }: Join): void {
    const { page, slots, contradictedAt, stored } = arrays;
    for (let at = 0; at < length; at += WORDS) {
      const intent = page[at + INTENT_WORD]!;
      if (intent === Intent.keyless) continue;
      if (intent !== Intent.rejected) diff.duplicates++;
      const slot = slotOf(at);
      const key = slots[slot]! - 1;
      if (key < 0) {
        contradictedAt[table.keys] = stored[table.keys] = 0;
        setRow(table.keys, at);
        slots[slot] = ++table.keys;
      } else if (agrees(key, at)) {
        if (opening?.has(page[at + LINE_WORD]!)) setRow(key, at);
      } else if (lastWins) setRow(key, at);
      else contradictedAt[key] ||= page[at + LINE_WORD]!;
    }
  }

  /** Judged rows have the key of a record that the cache has counted as unchanged. If they agree, it is one more repeat. */
  function repeatKnown(key: number, at: number, diff: Diff): void {
    const { rows, contradictedAt, stored } = arrays;
    const isSame = rows[key * WORDS + INTENT_WORD] === Intent.keep && hasValues(key, at);
    if (!isSame || contradictedAt[key] !== 0) diff.disputed++;
    stored[key] = Stored.same;
    diff.unchanged--;
    diff.accepted--;
    diff.duplicates++;
  }

  function matchBaseline(length: number, { mode, opening, diff, closed, deleted, withheld }: Join): void {
    const { page, rows, slots, contradictedAt, stored } = arrays;
    for (let at = 0; at < length; at += WORDS) {
      const key = slots[slotOf(at)]! - 1;
      const isKnown = page[at + LOAD_WORD]! < 0;
      let closes = false;
      if (isKnown) {
        if (key >= 0) repeatKnown(key, at, diff);
      } else if (key < 0) {
        closes = mode === "snapshot";
        if (closes) diff.deleted++;
      } else {
        // A baseline that is read by key repeats a key that the file repeats.
        if (stored[key] !== Stored.absent) continue;
        const intent = rows[key * WORDS + INTENT_WORD];
        const isSame = intent === Intent.keep && hasValues(key, at) && !opening?.has(rows[key * WORDS + LINE_WORD]!);
        stored[key] = isSame ? Stored.same : Stored.different;
        const isRejected = intent === Intent.rejected || contradictedAt[key] !== 0;
        if (isRejected) withheld.add(page[at + LOAD_WORD]!, page[at + LINE_WORD]!);
        closes = !isSame && !isRejected && mode !== "append";
      }
      if (!closes) continue;
      closed.add(page[at + LOAD_WORD]!, page[at + LINE_WORD]!);
      if (key < 0 || rows[key * WORDS + INTENT_WORD] === Intent.delete)
        deleted.add(page[at + LOAD_WORD]!, page[at + LINE_WORD]!);
    }
  }

  /** Returns whether any key is contradicted. */
  function decideKeys({ mode, diff }: Join): boolean {
    const { rows, contradictedAt, stored } = arrays;
    let anyContradicted = false;
    for (let key = 0; key < table.keys; key++) {
      const intent = rows[key * WORDS + INTENT_WORD];
      const was = stored[key];
      if (contradictedAt[key] !== 0) anyContradicted = true;
      if (contradictedAt[key] !== 0 || intent === Intent.rejected) continue;
      let fate: number = Fate.accepted;
      if (intent === Intent.delete && was !== Stored.absent) diff.deleted++;
      else if (intent === Intent.delete || was === Stored.same) diff.unchanged++;
      else if (was === Stored.different && mode === "append") fate = Fate.rewriting;
      else {
        fate = Fate.opened;
        if (was === Stored.absent) diff.inserted++;
        else diff.updated++;
      }
      if (fate === Fate.rewriting) diff.rewriting++;
      else diff.accepted++;
      diff.duplicates--;
      setFate(diff.fates, rows[key * WORDS + LINE_WORD]!, fate);
    }
    return anyContradicted;
  }

  function markContradicted(length: number, { diff }: Join): void {
    const { page, rows, slots, contradictedAt } = arrays;
    for (let at = 0; at < length; at += WORDS) {
      if (page[at + INTENT_WORD]! >= Intent.rejected) continue;
      const key = slots[slotOf(at)]! - 1;
      if (contradictedAt[key] === 0) continue;
      const line = page[at + LINE_WORD]!;
      setFate(diff.fates, line, Fate.contradicted);
      diff.contradicted++;
      diff.duplicates--;
      const other = agrees(key, at) ? contradictedAt[key]! : rows[key * WORDS + LINE_WORD]!;
      if (diff.otherLines.size < MOST_OTHER_LINES) diff.otherLines.set(line, other);
    }
  }

  function goThrough(runs: Iterable<Int32Array>, step: typeof addRows, join: Join): void {
    for (const run of runs) {
      for (let at = 0; at < run.length; at += PAGE_WORDS) {
        const part = run.subarray(at, at + PAGE_WORDS);
        arrays.page.set(part);
        step(part.length, join);
      }
    }
  }

  return (join: Join): void => {
    table.keys = 0;
    // At most half full, and a power of two.
    table.mask = 2 ** Math.ceil(Math.log2(2 * Math.max(1, join.rows))) - 1;
    arrays.slots.fill(0, 0, table.mask + 1);
    goThrough(join.file(), addRows, join);
    goThrough(join.baseline(), matchBaseline, join);
    if (decideKeys(join)) goThrough(join.file(), markContradicted, join);
  };
});
