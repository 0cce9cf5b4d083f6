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

/** What names a stored version. */
export type VersionId = [loadId: number, line: number];
