// Declares that some numbers of a feed with several files a date will not come, and takes that back.
import { transaction } from "../control/control.js";
import { recordDecision } from "../control/decisions.js";
import { forgetSkippedNumbers, rememberSkippedNumbers } from "../control/skips.js";
import { withSharingFeeds } from "../format/delivery/shares.js";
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

/** Why a feed does not wait for these numbers, or null if it does. */
function whyNotAwaited(sequence: string | undefined, numbering: Numbering, { date, last }: NumberRange): string | null {
  if (sequence === undefined) return "has one file a date";
  if (sequence === "any") return "takes any later number";
  // The end of an earlier date can still be skipped, so that a file beyond it can be put in by `replace`.
  const isEarlierDate = sequence === "daily" && date < (numbering.last?.date ?? "");
  return !isEarlierDate && hasPassed(sequence, numbering, date, last)
    ? `has loaded up to ${slotInWords(numbering.last!)}`
    : null;
}

/**
 * The feeds that the skip would change, among this one and those that share its files: none where it has been declared
 * before. Throws where it makes no sense.
 */
export async function planSkipNumbers({ specs, db }: RepairContext, named: Feed, range: NumberRange): Promise<Feed[]> {
  checkFeed(specs, named);
  const { date, first, last } = range;
  const feeds: Feed[] = [];
  for (const feed of withSharingFeeds(named, specs)) {
    const numbering = await readNumbering(db, feed);
    if (numbering.skipped.some((skip) => skip.date === date && skip.first <= first && last <= skip.last)) continue;
    const why = whyNotAwaited(specOf(specs, feed.entity).sequence, numbering, range);
    if (why === null) feeds.push(feed);
    else if (feed === named)
      throw new UsageError(
        `${feedName(feed)} ${why}, so it does not wait for ${numbersInWords(range)}. Nothing was skipped.`,
      );
  }
  return feeds;
}

/** Returns the feeds that it changed. */
export async function skipNumbers(context: RepairContext, named: Feed, range: NumberRange, by: Decider) {
  const { home, db } = context;
  const feeds = await planSkipNumbers(context, named, range);
  if (feeds.length === 0) return feeds;
  const skips = feeds.map((feed) => ({ ...feed, ...range, ...by, at: utcNow() }));
  const subject = `${feedName(named)} ${numbersInWords(range)}`;
  await inTransaction(db, async () => {
    for (const skip of skips) await addSkippedNumbers(db, skip);
    // Before the commit, so that the target never has a skip which a rebuild could not put back.
    transaction(home, () => {
      for (const skip of skips) rememberSkippedNumbers(home, skip);
      recordDecision(home, { ...by, action: "skip", subject, fileId: null });
    });
  });
  return feeds;
}

/** Takes back each skip that has any of these numbers, in this feed and in those that share its files. Returns them. */
export function unskipNumbers(context: RepairContext, named: Feed, range: NumberRange, by: Decider) {
  const { home, specs, db } = context;
  checkFeed(specs, named);
  return inTransaction(db, async () => {
    const skips: (Feed & NumberRange)[] = [];
    for (const feed of withSharingFeeds(named, specs)) skips.push(...(await skipsToTakeBack(context, feed, range)));
    if (skips.length === 0) throw new UsageError(`${feedName(named)} has not skipped ${numbersInWords(range)}.`);
    for (const skip of skips) await removeSkippedNumbers(db, skip, skip);
    const subject = `${feedName(named)} ${numbersInWords(range)}`;
    transaction(home, () => {
      for (const skip of skips) forgetSkippedNumbers(home, skip, skip);
      recordDecision(home, { ...by, action: "unskip", subject, fileId: null });
    });
    return skips;
  });
}

async function skipsToTakeBack({ specs, db }: RepairContext, feed: Feed, range: NumberRange) {
  await lockFeed(db, feed, "exclusive");
  const numbering = await readNumbering(db, feed);
  const skips = numbering.skipped.filter(
    ({ date, first, last }) => date === range.date && first <= range.last && range.first <= last,
  );
  // A rebuild would stop for good at a number that loads have passed.
  if (skips.some(({ date, first }) => hasPassed(specOf(specs, feed.entity).sequence ?? "", numbering, date, first))) {
    throw new UsageError(
      `${feedName(feed)} keeps its skip of ${numbersInWords(range)}, because it has loaded up to ${slotInWords(numbering.last!)}. ` +
        "A file with a skipped number can still be sent, and put in by replace. Nothing was changed.",
    );
  }
  return skips.map((skip) => ({ ...feed, ...skip }));
}
