// The files that loaded although something about them was unusual. That is told of, but wakes nobody.
import type { Home } from "../home/home.js";
import { selectFiles, type FileRecord } from "./files.js";

/** A test of a row of `files`: it has a problem besides being unusual. */
export const IS_FLAWED = `EXISTS (SELECT 1 FROM file_causes, json_each(causes)
  WHERE fileId = files.id AND value ->> 'code' <> 'unusual')`;

/** Those that first loaded after an instant, the latest first. A repair does not make one new again. */
export function unusualFilesSince(home: Home, since: string): FileRecord[] {
  const firstLoaded = "SELECT min(at) FROM file_history WHERE fileId = files.id AND status = 'loaded'";
  const unusual = "SELECT fileId FROM file_causes, json_each(causes) WHERE value ->> 'code' = 'unusual'";
  const test = `id IN (${unusual}) AND +status = 'loaded' AND (${firstLoaded}) > ?`;
  return selectFiles(home, `WHERE ${test} ORDER BY id DESC`, since);
}
