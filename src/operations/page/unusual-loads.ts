// The files of the last days that loaded with an `unusual` warning.
import { unusualFilesSince } from "../../control/unusual-files.js";
import { DAY_MS } from "../../values/dates.js";
import { rowOf } from "./file-rows.js";
import type { ViewerContext } from "./viewer.js";

/** So that Monday still shows Friday's. */
const DAYS_SHOWN = 3;
const MOST_SHOWN = 10;

export function unusualLoads(viewer: ViewerContext) {
  const files = unusualFilesSince(viewer.home, new Date(Date.now() - DAYS_SHOWN * DAY_MS).toISOString());
  return {
    files: files.slice(0, MOST_SHOWN).map((file) => rowOf(viewer, file)),
    more: Math.max(0, files.length - MOST_SHOWN),
  };
}
