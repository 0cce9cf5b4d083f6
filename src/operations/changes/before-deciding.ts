// What files would change, to be shown before they are approved or put in another's place.
import { otherShares, type FileRecord } from "../../control/files.js";
import type { Home } from "../../home/home.js";
import { faultOf } from "../../intake/fault.js";
import type { Specs } from "../../spec/entity-spec.js";
import { plural } from "../../values/words.js";
import { changesOf, type FileChanges } from "./changes.js";

/** Each is read in full. */
const MOST_FILES = 10;

/** A file whose changes cannot be told gets a note, and stands in the way of no decision. */
export async function changesBeforeDeciding(home: Home, specs: Specs, records: FileRecord[]) {
  const changes: FileChanges[] = [];
  const notes: string[] = [];
  for (const record of records.slice(0, MOST_FILES)) {
    await changesOf(home, specs, record).then(
      (found) => changes.push(found),
      (error) => notes.push(faultOf(error).message),
    );
  }
  const [next] = records.slice(MOST_FILES);
  if (next) {
    const others = plural(records.length - MOST_FILES, "more file");
    notes.push(`The changes of ${others} are not shown. To see the first one's: gateway changes ${next.id}`);
  }
  return { changes, notes };
}

/** The files, each followed by the other entities' shares of it. */
export const withShares = (home: Home, records: FileRecord[]): FileRecord[] => [
  ...new Map(records.flatMap((each) => [each, ...otherShares(home, each)]).map((each) => [each.id, each])).values(),
];
