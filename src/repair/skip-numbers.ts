// Declares that some numbers of a feed with several files a date will not come, and takes that back.
import { transaction } from "../control/control.js";
import { recordDecision } from "../control/decisions.js";
import { forgetSkippedNumbers, rememberSkippedNumbers } from "../control/skips.js";
import { UsageError } from "../values/errors.js";
import { feedName, type Feed } from "../values/feed.js";
import { compareSlots, slotInWords, type NumberRange } from "../values/slot.js";
import { addSkippedNumbers, readNumbering, removeSkippedNumbers, type Numbering } from "../warehouse/numbers.js";
import { utcNow } from "../warehouse/own-tables.js";
import { lockFeed } from "../warehouse/shape.js";
import { inTransaction } from "../warehouse/statements.js";
import { checkFeed, type Decider } from "./named.js";
import { specOf, type RepairContext } from "./plan.js";

export const numbersInWords = ({ date, first, last }: NumberRange): string =>
  `${date}#${first}${last > first ? `..${last}` : ""}`;

function hasPassed(sequence: string, { last, lastNumber }: Numbering, date: string, number: number): boolean {
  if (sequence === "running") return lastNumber !== null && (number <= lastNumber || date < last!.date);
  return last !== null && compareSlots(last, { date, sequence: number }) >= 0;
}

/** Throws where the skip makes no sense. Returns false where it has been declared before. */
export async function planSkipNumbers({ specs, db }: RepairContext, feed: Feed, range: NumberRange): Promise<boolean> {
  checkFeed(specs, feed);
  const { sequence } = specOf(specs, feed.entity);
  const refuse = (why: string) =>
    new UsageError(`${feedName(feed)} ${why}, so it does not wait for ${numbersInWords(range)}. Nothing was skipped.`);
  if (sequence === undefined) throw refuse("has one file a date");
  if (sequence === "any") throw refuse("takes any later number");
  const numbering = await readNumbering(db, feed);
  const { date, first, last } = range;
  if (numbering.skipped.some((skip) => skip.date === date && skip.first <= first && last <= skip.last)) return false;
  // The end of an earlier date can still be skipped, so that a file beyond it can be put in by `replace`.
  const isEarlierDate = sequence === "daily" && date < (numbering.last?.date ?? "");
  if (!isEarlierDate && hasPassed(sequence, numbering, date, last))
    throw refuse(`has loaded up to ${slotInWords(numbering.last!)}`);
  return true;
}

export async function skipNumbers(
  context: RepairContext,
  feed: Feed,
  range: NumberRange,
  by: Decider,
): Promise<boolean> {
  const { home, db } = context;
  if (!(await planSkipNumbers(context, feed, range))) return false;
  const skip = { ...feed, ...range, ...by, at: utcNow() };
  await inTransaction(db, async () => {
    await addSkippedNumbers(db, skip);
    // Before the commit, so that the target never has a skip which a rebuild could not put back.
    transaction(home, () => {
      rememberSkippedNumbers(home, skip);
      recordDecision(home, {
        ...by,
        action: "skip",
        subject: `${feedName(feed)} ${numbersInWords(range)}`,
        fileId: null,
      });
    });
  });
  return true;
}

/** Takes back each skip that has any of these numbers, and returns them. */
export function unskipNumbers({ home, specs, db }: RepairContext, feed: Feed, range: NumberRange, by: Decider) {
  checkFeed(specs, feed);
  const name = feedName(feed);
  return inTransaction(db, async () => {
    await lockFeed(db, feed, "exclusive");
    const numbering = await readNumbering(db, feed);
    const skips = numbering.skipped.filter(
      ({ date, first, last }) => date === range.date && first <= range.last && range.first <= last,
    );
    if (skips.length === 0) throw new UsageError(`${name} has not skipped ${numbersInWords(range)}.`);
    // A rebuild would stop for good at a number that loads have passed.
    if (skips.some(({ date, first }) => hasPassed(specOf(specs, feed.entity).sequence ?? "", numbering, date, first))) {
      throw new UsageError(
        `${name} keeps its skip of ${numbersInWords(range)}, because it has loaded up to ${slotInWords(numbering.last!)}. ` +
          "A file with a skipped number can still be sent, and put in by replace. Nothing was changed.",
      );
    }
    for (const skip of skips) await removeSkippedNumbers(db, feed, skip);
    transaction(home, () => {
      for (const skip of skips) forgetSkippedNumbers(home, feed, skip);
      recordDecision(home, { ...by, action: "unskip", subject: `${name} ${numbersInWords(range)}`, fileId: null });
    });
    return skips;
  });
}
