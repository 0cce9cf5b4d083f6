// What the diff knows of a row, in eight 32-bit words.
import type { RowBlock } from "./packed-rows.js";

export const WORDS = 8;
export const FINGERPRINT_BYTES = 4 * WORDS;

/** Words 0 to 3 digest the key. At 64 bits, one set of 30M keys in 40,000 would hold a collision. */
export const KEY_WORDS = 4;
/** Words 4 and 5 digest the typed values. A stored version keeps them in its `_hash`. */
export const VALUES_WORD = 4;
/** In a stored version, its load. In a row of the file in hand, its intent. */
export const LOAD_WORD = 6;
export const INTENT_WORD = 6;
export const LINE_WORD = 7;

/** `keyless` is a rejected row whose key cannot be trusted. */
export const Intent = { keep: 0, delete: 1, rejected: 2, keyless: 3 } as const;

/** Judged rows, each with its fingerprint. */
export interface FingerprintedBlock extends RowBlock {
  fingerprints: Int32Array;
}

/** The digest of a record's bytes, by which it is known in a later file. All zeros stand for none. */
export const DIGEST_WORDS = 4;

/** Stored versions, with the digests of the records that gave them where those are kept. */
export interface BaselinePage {
  fingerprints: Int32Array;
  digests: Int32Array | null;
}

/** A page with digests, as it is stored: every fingerprint, then every digest. */
export function pageOf(words: Int32Array): BaselinePage {
  const split = (words.length / (WORDS + DIGEST_WORDS)) * WORDS;
  return { fingerprints: words.subarray(0, split), digests: words.subarray(split) };
}

/** What a judged file gives the packed baseline. Each page is good until the next is asked for. */
export interface BaselineUpdate {
  /** The whole baseline before the load, if that was read. */
  before: Iterable<BaselinePage> | null;
  opened: Iterable<BaselinePage>;
  /** Whether so many unchanged rows had no digest, or another, that the baseline is worth packing again. */
  isStale: boolean;
}

/** What names a stored version. */
export type VersionId = [loadId: number, line: number];
