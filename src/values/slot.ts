// A delivery's place in its feed's order: its date and, where a date has several files, its number.
import type { IsoDate } from "./column-type.js";
import { compareText } from "./compare.js";

export interface Slot {
  date: IsoDate;
  sequence?: number | null;
}

/** The number of a full file that has none of its own. It comes before the other files of its date. */
export const START_OF_DATE = 0;

export const compareSlots = (a: Slot, b: Slot): number =>
  compareText(a.date, b.date) || (a.sequence ?? 0) - (b.sequence ?? 0);

/** A file with no number stands for its whole date. */
export const isSameSlot = (a: Slot, b: Slot): boolean =>
  a.date === b.date && (a.sequence == null || b.sequence == null || a.sequence === b.sequence);

/** `2026-12-01`, or `2026-12-01#3`. */
export const slotInWords = ({ date, sequence }: { date: IsoDate | null; sequence?: number | null }): string =>
  `${date ?? ""}${sequence == null ? "" : `#${sequence}`}`;

/** Numbers of one date that an admin has said will not come, both ends included. */
export interface NumberRange {
  date: IsoDate;
  first: number;
  last: number;
}
