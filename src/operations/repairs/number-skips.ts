// The same as skips.ts, for the numbers of a feed that has several files a date.
import type { Home } from "../../home/home.js";
import type { Fault } from "../../intake/fault.js";
import { withTarget } from "../../intake/home-target.js";
import type { Decider } from "../../repair/named.js";
import type { RepairContext } from "../../repair/plan.js";
import { numbersInWords, planSkipNumbers, skipNumbers, unskipNumbers } from "../../repair/skip-numbers.js";
import { UsageError } from "../../values/errors.js";
import { feedName, parseFeed, type Feed } from "../../values/feed.js";
import type { NumberRange } from "../../values/slot.js";
import { plural } from "../../values/words.js";
import { previewInWords } from "./preview.js";
import type { Preview } from "./previewed.js";
import { loadFreed, repairing, type RepairListener } from "./repairing.js";

const namesOf = (feeds: Feed[]) => [...new Set(feeds.map(feedName))].join(", ");

export function numberSkips(home: Home, named: string | null, range: NumberRange) {
  if (named === null) throw new UsageError("Each feed has its own numbers, so name one instead of --all.");
  const feed: Feed = parseFeed(named);
  const what = (feeds: Feed[]) => `${numbersInWords(range)} for ${namesOf(feeds)}`;
  const skippedBefore = `${numbersInWords(range)} has been skipped before, so there is nothing to do.`;

  const change = (listener: RepairListener, work: (context: RepairContext) => Promise<string>): Promise<Fault[]> =>
    repairing(home, async (specs) => {
      listener.onNote(await withTarget(home, ({ db }) => work({ home, specs, db })));
      return loadFreed(home, specs, [], listener);
    });

  return {
    skip: (by: Decider, listener: RepairListener) =>
      change(listener, async (context) => {
        const feeds = await skipNumbers(context, feed, range, by);
        return feeds.length > 0 ? `Skipped ${what(feeds)}.` : skippedBefore;
      }),
    unskip: (by: Decider, listener: RepairListener) =>
      change(listener, async (context) => {
        const undone = await unskipNumbers(context, feed, range, by);
        return `Took back the skip of ${[...new Set(undone.map(numbersInWords))].join(", ")} for ${namesOf(undone)}.`;
      }),
    preview: () =>
      repairing(home, async (specs): Promise<Preview> => {
        const feeds = await withTarget(home, ({ db }) => planSkipNumbers({ home, specs, db }, feed, range));
        const isNew = feeds.length > 0;
        const summary = isNew
          ? `This skips ${plural(range.last - range.first + 1, "file")}, ${what(feeds)}.`
          : skippedBefore;
        return previewInWords(summary, { isEmpty: !isNew });
      }),
  };
}
