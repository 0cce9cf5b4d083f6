import { DIGEST_WORDS } from "../../values/fingerprint.js";

/** An emptier table is quicker, and up to this size its memory does not matter. */
const ROOMY_SLOTS = 2 ** 21;
/** The slots of this many digests fit in the processor's nearest cache. */
const RUN_WORDS = 256 * DIGEST_WORDS;
const CLAIMED = 1;

/**
 * The stored digests, of which each can be claimed by one record. Whole digests would not fit in memory, so a digest's
 * first word picks a slot, which keeps only its second. A claim may therefore be mistaken, and must be proved: the stored
 * digests are offered again, and those that release a claim must add up, in all 128 bits, to those that made one.
 */
export class DigestSet {
  /** 0 where empty. The lowest bit is `CLAIMED`. */
  readonly #slots: Int32Array;
  /** The claims less the releases: the sums of their four words, then their number. */
  readonly #balance = new Int32Array(DIGEST_WORDS + 1);
  #room: number;

  constructor(digests: number) {
    this.#slots = new Int32Array(1 + Math.ceil(Math.max(1.2 * digests, Math.min(4 * digests, ROOMY_SLOTS))));
    this.#room = digests;
  }

  /** A digest of zeros stands for none. */
  add(digests: Int32Array): void {
    const length = Math.min(digests.length, this.#room * DIGEST_WORDS);
    this.#room -= length / DIGEST_WORDS;
    for (let at = 0; at < length; at += RUN_WORDS) insert(this.#slots, fetchRun(this.#slots, digests, at, length));
  }

  /** Returns the places of the digests that could claim none. */
  claim(digests: Int32Array): number[] {
    return this.#toggle(digests, 0);
  }

  /** Returns the places of the stored digests that no record has claimed. */
  release(digests: Int32Array): number[] {
    return this.#toggle(digests, CLAIMED);
  }

  /** Once every stored digest has been offered to `release`: whether each claim was of the very same digest. */
  get isProved(): boolean {
    return this.#balance.every((sum) => sum === 0);
  }

  #toggle(digests: Int32Array, state: number): number[] {
    const missed: number[] = [];
    for (let at = 0; at < digests.length; at += RUN_WORDS) {
      const words = fetchRun(this.#slots, digests, at, digests.length);
      toggle(this.#slots, words, state, this.#balance, missed, at / DIGEST_WORDS);
    }
    return missed;
  }
}

/** The digests in hand, and the first slot of each. */
const run = { digests: new Int32Array(RUN_WORDS), firstSlots: new Int32Array(RUN_WORDS), read: 0 };

/**
 * Takes a run of digests in hand, and returns its length. It reads their slots in a loop with no branch, so that the
 * processor waits for all of that memory at once.
 */
function fetchRun(slots: Int32Array, from: Int32Array, start: number, end: number): number {
  const { digests, firstSlots } = run;
  const length = Math.min(RUN_WORDS, end - start);
  const scale = slots.length / 2 ** 32;
  digests.set(from.subarray(start, start + length));
  let read = 0;
  for (let at = 0; at < length; at += DIGEST_WORDS)
    read ^= slots[(firstSlots[at] = ((digests[at]! >>> 0) * scale) | 0)]!;
  run.read = read & 1;
  return length;
}

function insert(slots: Int32Array, length: number): void {
  const { digests, firstSlots } = run;
  for (let at = 0; at < length; at += DIGEST_WORDS) {
    let slot = firstSlots[at]!;
    while (slots[slot] !== 0) slot = slot + 1 === slots.length ? 0 : slot + 1;
    slots[slot] = digests[at + 1]! & ~CLAIMED;
  }
}

/** Turns over each digest's slot that is in this state. `first` is the place of the run's first digest. */
function toggle(
  slots: Int32Array,
  length: number,
  state: number,
  balance: Int32Array,
  missed: number[],
  first: number,
) {
  const { digests, firstSlots } = run;
  let a = 0;
  let b = 0;
  let c = 0;
  let d = 0;
  let count = 0;
  for (let at = 0; at < length; at += DIGEST_WORDS) {
    const wanted = (digests[at + 1]! & ~CLAIMED) | state;
    let slot = firstSlots[at]!;
    let found = slots[slot]!;
    while (found !== wanted && found !== 0) found = slots[(slot = slot + 1 === slots.length ? 0 : slot + 1)]!;
    if (found === 0) {
      missed.push(first + at / DIGEST_WORDS);
      continue;
    }
    slots[slot] = found ^ CLAIMED;
    a = (a + digests[at]!) | 0;
    b = (b + digests[at + 1]!) | 0;
    c = (c + digests[at + 2]!) | 0;
    d = (d + digests[at + 3]!) | 0;
    count++;
  }
  const sums = [a, b, c, d, count];
  for (let word = 0; word < sums.length; word++) balance[word]! += state === CLAIMED ? -sums[word]! : sums[word]!;
}
