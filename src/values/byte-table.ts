/** Numbers short runs of bytes from 0, so that they can be looked up without making a string of each. */
export class ByteTable {
  /** Entry `i` is `bytes[offsets[i] .. offsets[i + 1])`. Both arrays are replaced as the table grows. */
  bytes: Uint8Array = new Uint8Array(0);
  offsets: Int32Array = new Int32Array(1);
  size = 0;
  /** Two words for each slot: a hash, and its entry's number plus one. At most half are in use. */
  #slots: Int32Array = new Int32Array(2);

  get usedBytes(): number {
    return this.offsets[this.size]!;
  }

  /** The entry's number, or -1. */
  find(from: Uint8Array, start: number, end: number): number {
    return this.#slots[this.#slotOf(from, start, end, hashOfBytes(from, start, end)) + 1]! - 1;
  }

  /** The entry's number, which is the next one if it is new. */
  add(from: Uint8Array, start: number, end: number): number {
    if (this.size + 1 === this.offsets.length) this.#grow();
    const hash = hashOfBytes(from, start, end);
    const slot = this.#slotOf(from, start, end, hash);
    if (this.#slots[slot + 1] !== 0) return this.#slots[slot + 1]! - 1;
    let at = this.usedBytes;
    if (at + end - start > this.bytes.length) this.bytes = grown(this.bytes, new Uint8Array(2 * (at + end - start)));
    while (start < end) this.bytes[at++] = from[start++]!;
    this.offsets[++this.size] = at;
    this.#slots[slot] = hash;
    this.#slots[slot + 1] = this.size;
    return this.size - 1;
  }

  /** The slot that has these bytes, or the free one in which they belong. */
  #slotOf(from: Uint8Array, start: number, end: number, hash: number): number {
    const { bytes, offsets } = this;
    const slots = this.#slots;
    const mask = slots.length - 2;
    for (let slot = hash & mask; ; slot = (slot + 2) & mask) {
      const entry = slots[slot + 1]! - 1;
      if (entry < 0) return slot;
      if (slots[slot] !== hash) continue;
      const shift = offsets[entry]! - start;
      if (offsets[entry + 1]! - shift !== end) continue;
      let at = start;
      while (at < end && from[at] === bytes[at + shift]) at++;
      if (at === end) return slot;
    }
  }

  #grow(): void {
    const room = Math.max(2 * this.size, 16);
    const [old, slots] = [this.#slots, new Int32Array(4 * room)];
    const mask = slots.length - 2;
    for (let at = 0; at < old.length; at += 2) {
      if (old[at + 1] === 0) continue;
      let slot = old[at]! & mask;
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
      slots[slot] = old[at]!;
      slots[slot + 1] = old[at + 1]!;
    }
    this.#slots = slots;
    this.offsets = grown(this.offsets, new Int32Array(room + 1));
  }
}

function grown<Items extends Uint8Array | Int32Array>(old: Items, larger: Items): Items {
  larger.set(old);
  return larger;
}

/** It differs in each process, so that no file can be made whose values all want one slot. */
const SEED = (Math.random() * 2 ** 32) | 0;

function hashOfBytes(bytes: Uint8Array, start: number, end: number): number {
  let hash = SEED;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ bytes[at]!, 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d);
  return hash ^ (hash >>> 15);
}
