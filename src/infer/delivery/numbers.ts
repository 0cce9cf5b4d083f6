// Which `sequence` a feed's numbers follow.
import { compareSlots, type Slot } from "../../values/slot.js";
import type { Line } from "../yaml-text.js";

type Sequence = "daily" | "running" | "any";
export type Numbered = Slot & { sequence: number };

const distinct = (slots: Numbered[]) =>
  [...new Map(slots.map((slot) => [`${slot.date} ${slot.sequence}`, slot])).values()].sort(compareSlots);

/** The strictest one under which every sample would load. */
export function sequenceOf(samples: Numbered[]): Sequence {
  const slots = distinct(samples);
  const followsOn = (at: number) => slots[at]!.sequence === slots[at - 1]!.sequence + 1;
  const startsDate = (at: number) => slots[at]!.date !== slots[at - 1]?.date;
  if (slots.every(({ sequence }, at) => (startsDate(at) ? sequence <= 1 : followsOn(at)))) return "daily";
  return slots.length > 1 && slots.every((_, at) => at === 0 || followsOn(at)) ? "running" : "any";
}

export function sequenceLine(slots: Numbered[]): Line {
  const value = sequenceOf(slots);
  const isOneDate = new Set(slots.map(({ date }) => date)).size === 1;
  const notes = {
    daily: `each date's files count from 1, and a gap holds the rest${isOneDate ? "; use running if the next date counts on" : ""}`,
    running: `the number goes on from date to date, and a gap holds the rest${isOneDate ? "; use daily if each date counts from 1" : ""}`,
    any: "the samples skip numbers, so a missing file will not be noticed; use daily or running if the sender skips none",
  };
  return { name: "sequence", value, note: notes[value] };
}
