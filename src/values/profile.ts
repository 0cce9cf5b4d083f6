// What a load records of its file, so that later files can be compared with it. It holds counts and shares, and no value.

/** The known kinds of damage to a column, in the order in which one is preferred as an explanation. */
export const DAMAGES = ["swapped", "emptied", "exchanged", "scaled", "unpadded", "garbled"] as const;

export type Damage = (typeof DAMAGES)[number];

/**
 * How many rows changed in a column, how many of those were empty before, and how many show each kind of damage.
 * Zeros are left out.
 */
export type ColumnChanges = Partial<Record<Damage | "changed" | "filled", number>>;

/** What a column's values are like as a whole. All but `filled` need enough values, and apply to some types only. */
export interface Traits {
  /** The share of rows that have a value. The other shares are of those values. */
  filled: number;
  /** The chance that two values differ. */
  varied?: number;
  /** The mean power of ten: of a number, or of the days between a date and its file's. */
  magnitude?: number;
  /** The share of dates within a week of the file's. */
  recent?: number;
  /** Where the next column is of the same type: the share of differing pairs in which this one is the greater. */
  greater?: number;
  /** Text: the mean number of characters, and the share of them that are digits. */
  length?: number;
  digits?: number;
  /** The shares of texts with a leading zero, with more than ASCII, and with signs of a wrong encoding. */
  padded?: number;
  accented?: number;
  garbled?: number;
}

/** Columns go by `sqlName`. */
export interface Profile {
  /** The rows of the file whose key was there before. */
  matched: number;
  changes: Record<string, ColumnChanges>;
  /** Set where a good part of the file's rows are new or changed. */
  traits?: Record<string, Traits>;
  /** Set if it deleted keys that other rows refer to. */
  leftOrphans?: true;
}
