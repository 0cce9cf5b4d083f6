import { feedName } from "../../values/feed.js";
import { slotInWords } from "../../values/slot.js";
import { number, plural } from "../../values/words.js";
import type { FileChanges } from "./changes.js";

/** `b.txt would insert 1, update 2 and delete 50 rows of CUSTOMER, compared with a.txt (2009-07-01).` */
export function changesInWords(changes: FileChanges): string {
  const { file, hasLoaded, counts, against, rejected } = changes;
  const verbs = hasLoaded ? ["inserted", "updated", "deleted"] : ["insert", "update", "delete"];
  const done = [counts.inserted, counts.updated, counts.deleted]
    .map((count, at) => ({ count, verb: verbs[at]! }))
    .filter(({ count }) => count > 0)
    .map(({ count, verb }, at, all) => `${verb} ${at === all.length - 1 ? plural(count, "row") : number(count)}`);
  const listed = [done.slice(0, -1).join(", "), done.at(-1)].filter(Boolean).join(" and ");
  const what = listed || (hasLoaded ? "changed no row" : "change no row");
  const other = against?.file === file ? "the earlier file of that name" : against?.file;
  const since = against ? `, compared with ${other} (${slotInWords(against)})` : "";
  const left = rejected > 0 ? ` That leaves out ${plural(rejected, "rejected row")}.` : "";
  return `${file} ${hasLoaded ? "" : "would "}${what} of ${feedName(changes)}${since}.${left}`;
}
