// Files that a rewind has taken out, and whose dates are still waited for.
import type { FileRecord } from "../../control/files.js";
import { rewoundToRetry } from "../../repair/decide.js";
import { includesDate } from "../../values/date-range.js";
import { feedName } from "../../values/feed.js";
import { compareSlots, slotInWords, type Slot } from "../../values/slot.js";
import type { Configuration } from "../serve/service.js";
import { isFurther } from "../standing.js";
import type { Standing } from "./standing.js";

/** Of these feeds, oldest first. */
export function rewoundFiles({ home }: Configuration, feeds: Standing[]): (FileRecord & { feed: string })[] {
  const positions = new Map(feeds.map(({ feed, position }) => [feed, position]));
  return rewoundToRetry(home)
    .map((file) => ({ ...file, feed: feedName({ entity: file.entity!, source: file.source }) }))
    .filter(({ feed, date, sequence }) => {
      const position = positions.get(feed);
      return (
        position && isFurther({ last: date, lastSequence: sequence }, position) && !includesDate(position.skips, date!)
      );
    })
    .sort((a, b) => compareSlots(a as Slot, b as Slot));
}

/** One for each entity. `name` is the feed's, or the entity's where several of its sources were rewound. */
export function rewoundGroups(configuration: Configuration, feeds: Standing[]) {
  const all = rewoundFiles(configuration, feeds);
  return [...new Set(all.map(({ entity }) => entity!))].map((entity) => {
    const files = all.filter((file) => file.entity === entity);
    const names = [...new Set(files.map(({ feed }) => feed))];
    const [from, to] = [slotInWords(files[0]!), slotInWords(files.at(-1)!)];
    return { name: names.length === 1 ? names[0]! : entity, feeds: names, count: files.length, from, to };
  });
}
