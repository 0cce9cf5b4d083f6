// The rules that need only the ledger's counts. Each of them warns, and none stops a file.
import { isWeekend } from "../../calendar/calendar.js";
import type { IsoDate } from "../../values/column-type.js";
import { weekdayName } from "../../values/date-format.js";
import type { Counts } from "../../values/feed.js";
import { groupBy } from "../../values/group-by.js";
import { number, plural } from "../../values/words.js";
import { LOADS_TO_STOP, LOADS_TO_WARN, MANY_ROWS, roughly, type Finding } from "./finding.js";
import { usualRows, type Received } from "./row-counts.js";
import { FEWEST_ROWS, rowsIn } from "./sample.js";
import { median } from "./statistics.js";

type Changed = Pick<Counts, "inserted" | "updated" | "deleted">;

/** An earlier load. Lists of them are oldest first. */
export type Counted = Received & Changed & { from: IsoDate };

/** So that a weekend has been seen. */
const LOADS_THAT_CHANGED = 7;

const ofFile = (cause: string, sentence: string): Finding => ({
  column: null,
  cause,
  sentence,
  examples: [],
  isDamage: false,
});

/** Where a date has several files, its third is compared with the third of other dates. */
export function unusualRowCount(date: IsoDate, { received }: Counts, earlier: Counted[]): Finding | null {
  const byDate = groupBy(earlier, (load) => load.date);
  const place = byDate.get(date)?.length ?? 0;
  const usual = usualRows(
    [...byDate.values()].flatMap((loads) => loads[place] ?? []),
    date,
  );
  if (!usual || (received >= usual.least && received <= usual.most)) return null;
  const kind = usual.byWeekday ? `a ${weekdayName(date)}` : "this feed";
  const range = `${number(usual.least)} to ${number(usual.most)}`;
  return ofFile(
    "row count",
    `The file has ${plural(received, "row")}, where ${kind} brings about ${roughly(usual.middle)} (${range}).`,
  );
}

const changesIn = ({ inserted, updated, deleted }: Changed) => inserted + updated + deleted;

const stoodStill = (load: Counted) => changesIn(load) === 0 && load.received > 0;

export function unchangedFile(date: IsoDate, counts: Counts, earlier: Counted[]): Finding | null {
  if (changesIn(counts) > 0 || counts.unchanged < FEWEST_ROWS || earlier.length < LOADS_THAT_CHANGED) return null;
  const last = earlier.slice(-LOADS_TO_STOP);
  const still = last.filter(stoodStill);
  const restsAtWeekends = still.length > 1 && still.every((load) => isWeekend(load.date));
  if (still.length > 0 && (!restsAtWeekends || isWeekend(date))) return null;
  const usual = median(last.filter((load) => !stoodStill(load)).map(changesIn)) || 0;
  const where = `${restsAtWeekends ? "on a working day " : ""}about ${roughly(usual)} ${usual < 1.5 ? "does" : "do"}`;
  return ofFile(
    "nothing changed",
    `None of the ${number(counts.unchanged)} rows changed, where ${where}: is it the last file again?`,
  );
}

/** Damage to a key shows as rows that go while as many come. */
export function replacedKeys(counts: Counts, earlier: Counted[]): Finding | null {
  const replacedIn = ({ inserted, deleted }: Changed) => Math.min(inserted, deleted);
  const replaced = replacedIn(counts);
  if (replaced < MANY_ROWS || 20 * replaced < rowsIn(counts) || earlier.length < LOADS_TO_WARN) return null;
  if (earlier.some((load) => 3 * replacedIn(load) >= replaced)) return null;
  const usual = roughly(median(earlier.map(({ deleted }) => deleted)));
  const found = `${number(counts.deleted)} keys go and ${number(counts.inserted)} come, where about ${usual} go`;
  return ofFile("keys replaced", `${found}: are the keys written differently?`);
}
