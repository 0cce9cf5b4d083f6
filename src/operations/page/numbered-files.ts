// The files of one date, for a feed that has several.
import { selectFiles } from "../../control/files.js";
import { skippedNumbersOf } from "../../control/skips.js";
import { numbersInWords } from "../../repair/skip-numbers.js";
import type { IsoDate } from "../../values/column-type.js";
import { compareSlots } from "../../values/slot.js";
import { byDelivery } from "../waiting-sets.js";
import { rowOf } from "./file-rows.js";
import type { Standing } from "./standing.js";
import { setsOf, type ViewerContext } from "./viewer.js";

const MOST_FILES = 300;

/** Without a date: the one that the feed is stuck on, or else its last. `from` is the first number to list. */
export function filesOfDate(viewer: ViewerContext, standing: Standing, asked?: IsoDate, from = 0) {
  const { home, specs } = viewer;
  const { entity, source, awaited, position } = standing;
  const date = asked ?? awaited[0]?.date ?? position.last;
  if (specs.entities.get(entity)!.sequence === undefined || date === null) return null;

  const sets = setsOf(viewer);
  const coming = sets
    .map(({ first }) => first)
    .filter((file) => file.entity === entity && file.source === source && file.date === date);
  const clause = `INDEXED BY files_by_date WHERE date = ? AND entity = ? AND source IS ? AND coalesce(sequence, 0) >= ?
    ORDER BY sequence, id LIMIT ${MOST_FILES + 1}`;
  const page = selectFiles(home, clause, date, entity, source, from);
  const next = page[MOST_FILES]?.sequence ?? null;
  // The records of one number may fill a page, and the next must still move on.
  const more = next === null ? null : Math.max(next, from + 1);
  const isListed = (sequence: number | null) => (sequence ?? 0) >= from && (sequence ?? 0) < (more ?? Infinity);

  const files = byDelivery(sets, [...page, ...coming]).map((record) => {
    return { sequence: record.sequence, file: rowOf(viewer, record) };
  });
  const missing = awaited
    .filter((each) => each.kind === "number" && each.date === date && !each.comeAs)
    .map(({ sequence }) => ({ sequence, state: "awaited" }));
  const skipped = skippedNumbersOf(home, entity)
    .filter((skip) => skip.source === source && skip.date === date)
    .map(({ first, last }) => ({ sequence: first, last, state: "skipped" }));
  const rows = [...files, ...missing, ...skipped].filter(({ sequence }) => isListed(sequence));
  return { date, more, rows: rows.sort((a, b) => (a.sequence ?? 0) - (b.sequence ?? 0)) };
}

/** The skipped numbers that the feed has not passed. */
export function numberSkipsToCome({ home }: ViewerContext, { feed, entity, source, position }: Standing) {
  const reached = { date: position.last ?? "", sequence: position.lastSequence };
  return skippedNumbersOf(home, entity)
    .filter((skip) => skip.source === source && compareSlots({ date: skip.date, sequence: skip.first }, reached) > 0)
    .map((skip) => ({ feed, dates: numbersInWords(skip) }));
}
