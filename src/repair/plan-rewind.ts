import { otherShares, type FileRecord } from "../control/files.js";
import { addDays } from "../values/dates.js";
import { feedName, type Feed } from "../values/feed.js";
import { compareSlots, slotInWords, type Slot } from "../values/slot.js";
import { lastLoad, loadInSlot } from "../warehouse/loads.js";
import { readPositions } from "../warehouse/positions.js";
import { checkFeed } from "./named.js";
import { checkTables, planFeeds, type Plan, type RepairContext } from "./plan.js";
import { unchangedLoads } from "./unchanged-loads.js";
import { withOtherShares } from "./whole-bundles.js";

/** Back to how the feed was after a date, or after one file of that date. */
export async function planRewind(context: RepairContext, feed: Feed, slot: Slot): Promise<Plan> {
  // A feed that has loaded can be rewound whatever has become of its spec.
  if ((await readPositions(context.db, feed)).length === 0) checkFeed(context.specs, feed);
  const plan = {
    action: "rewind" as const,
    subject: `${feedName(feed)} ${slotInWords(slot)}`,
    remade: [],
    newcomers: [],
  };
  const upTo = { date: slot.date, sequence: slot.sequence ?? Infinity };
  const last = await lastLoad(context.db, feed);
  if (!last || compareSlots(last, upTo) <= 0) return { ...plan, feeds: [] };

  const endOfDate = await loadInSlot(context.db, feed, { date: slot.date });
  const isMidDate = endOfDate !== null && compareSlots(endOfDate, upTo) > 0;
  const from = isMidDate ? slot.date : addDays(slot.date, 1);
  const feeds = await withOtherShares(context, await planFeeds(context, [{ ...feed, from }]));
  const own = feeds.find((planned) => feedName(planned) === feedName(feed))!.files;
  const reloaded = own
    .filter(({ date, sequence }) => compareSlots({ date: date!, sequence }, upTo) <= 0 && date === slot.date)
    .flatMap((file) => [file, ...otherShares(context.home, file)]);
  await checkTables(context, reloaded as (FileRecord & Feed)[]);
  const keys = new Set(reloaded.map(({ key }) => key));
  const unchanged = await unchangedLoads(context, feeds, ({ fileKey }) => keys.has(fileKey));
  return { ...plan, feeds, reloaded, unchanged };
}
