import { DIGEST_WORDS } from "../../values/fingerprint.js";

const SLOTS_A_DIGEST = 1.5;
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
    this.#slots = new Int32Array(Math.ceil(SLOTS_A_DIGEST * digests) + 1);
    this.#room = digests;
  }

  /** A digest of zeros stands for none. */
  add(digests: Int32Array): void {
    const slots = this.#slots;
    const scale = slots.length / 2 ** 32;
    const length = Math.min(digests.length, this.#room * DIGEST_WORDS);
    this.#room -= length / DIGEST_WORDS;
    for (let at = 0; at < length; at += DIGEST_WORDS) {
      let slot = ((digests[at]! >>> 0) * scale) | 0;
      while (slots[slot] !== 0) slot = slot + 1 === slots.length ? 0 : slot + 1;
      slots[slot] = digests[at + 1]! & ~CLAIMED;
    }
  }

  /** Returns the places of the digests that could claim none. */
  claim(digests: Int32Array): number[] {
    return this.#toggle(digests, 0, 1);
  }

  /** Returns the places of the stored digests that no record has claimed. */
  release(digests: Int32Array): number[] {
    return this.#toggle(digests, CLAIMED, -1);
  }

  /** Once every stored digest has been offered to `release`: whether each claim was of the very same digest. */
  get isProved(): boolean {
    return this.#balance.every((sum) => sum === 0);
  }

  #toggle(digests: Int32Array, state: number, sign: number): number[] {
    const slots = this.#slots;
    const scale = slots.length / 2 ** 32;
    const missed: number[] = [];
    let [a, b, c, d] = [0, 0, 0, 0];
    for (let at = 0; at < digests.length; at += DIGEST_WORDS) {
      const wanted = (digests[at + 1]! & ~CLAIMED) | state;
      let slot = ((digests[at]! >>> 0) * scale) | 0;
      let found = slots[slot]!;
      while (found !== wanted && found !== 0) found = slots[(slot = slot + 1 === slots.length ? 0 : slot + 1)]!;
      if (found === 0) {
        missed.push(at / DIGEST_WORDS);
        continue;
      }
      slots[slot] = found ^ CLAIMED;
      a = (a + digests[at]!) | 0;
      b = (b + digests[at + 1]!) | 0;
      c = (c + digests[at + 2]!) | 0;
      d = (d + digests[at + 3]!) | 0;
    }
    const sums = [a, b, c, d, digests.length / DIGEST_WORDS - missed.length];
    sums.forEach((sum, word) => (this.#balance[word]! += sign * sum));
    return missed;
  }
}
