// What a repair would touch, as plain data and in words.
import { staleExports, type ExportRecord } from "../../control/exports.js";
import type { FileRecord } from "../../control/files.js";
import { findingsOf } from "../../control/findings.js";
import { sentNames } from "../../format/mend/log.js";
import type { Home } from "../../home/home.js";
import { isAtHand } from "../../intake/places.js";
import { copyOf, importedLoads, replayedFiles } from "../../repair/needed-files.js";
import { digest, tokenOf, type FeedPlan, type Newcomer, type Plan } from "../../repair/plan.js";
import type { IsoDate } from "../../values/column-type.js";
import { addDays } from "../../values/dates.js";
import { feedName } from "../../values/feed.js";
import { compareSlots, slotInWords, type Slot } from "../../values/slot.js";
import { datesInWords, plural } from "../../values/words.js";
import { openedBy } from "../../warehouse/loads.js";
import type { FileChanges } from "../changes/changes.js";

interface TouchedFile {
  id: number;
  file: string;
  /** How many files it has, if several. */
  files?: number;
  feed: string | null;
  date: IsoDate | null;
  sequence?: number;
  /** How many records it holds, where that is known. */
  rows: number | null;
  becomes: "loaded" | "loaded again" | "mended" | "replaced" | "rewound" | "deleted" | "searched";
}

export interface Preview {
  /** What will happen, in a sentence. */
  summary: string;
  /** True where there is nothing to do. */
  isEmpty: boolean;
  files: TouchedFile[];
  /** Exports already sent, which will no longer agree with the tables. */
  exports: ExportRecord[];
  notes: string[];
  /** What the new files would change. */
  changes?: FileChanges[];
  /** Give it to `repair`, which then touches exactly this or nothing. */
  token: string;
}

/** A preview that lists no file, and so needs no token. */
export function previewInWords(
  summary: string,
  more: Partial<Pick<Preview, "isEmpty" | "notes" | "changes">> = {},
): Preview {
  return { summary, isEmpty: false, files: [], exports: [], notes: [], token: "", ...more };
}

export function touched(home: Home, record: FileRecord, becomes: TouchedFile["becomes"]): TouchedFile {
  const { id, name, entity, source, date, sequence, counts, manifest } = record;
  const contents = sentNames(record.contents);
  const rows = counts?.received ?? findingsOf(home, id).records ?? manifest?.count ?? null;
  const feed = entity === null ? null : feedName({ entity, source });
  const where = { feed, date, ...(sequence !== null && { sequence }) };
  return { id, file: name, ...(contents && { files: contents.length }), ...where, rows, becomes };
}

export function previewOfPlan(home: Home, plan: Plan, droppedTables: string[] = []): Preview {
  const { action, feeds, remade, newcomers } = plan;
  const unchanged = new Map(plan.unchanged?.map(({ id, date }) => [id, date]));
  const again = new Set(replayedFiles(plan).map(({ id }) => id));
  const newIds = new Set(newcomers.map(({ record }) => record.id));
  const records = feeds.flatMap(({ files }) => files).filter(({ id }) => !newIds.has(id));
  const ranks = new Map<string | null, number>(feeds.map((feed, rank) => [feedName(feed), rank]));
  // A new file is listed in its place, just before any that it replaces.
  const files = [
    ...newcomers.map(({ record }) => touched(home, record, "loaded")),
    ...records.map((record) =>
      touched(home, record, again.has(record.id) ? "loaded again" : newcomers.length > 0 ? "replaced" : "rewound"),
    ),
  ].sort((a, b) => ranks.get(a.feed)! - ranks.get(b.feed)! || compareSlots(a as Slot, b as Slot));
  const loaded = feeds.filter(({ loads }) => loads.length > 0);
  const notes = [...(plan.notes ?? []), ...loaded.map((feed) => rowsInWords(plan, feed))];
  for (const table of droppedTables)
    notes.push(`${table} is dropped, with any column, index or trigger of yours, since it does not fit its spec.`);
  for (const gone of action === "rewind" ? records.filter((record) => !isAtHand(home, record)) : [])
    notes.push(
      `${gone.name}, for ${slotInWords(gone)}, is no longer in the archive. Its rows come back only if it is sent again.`,
    );
  for (const kept of importedLoads(plan).filter((load) => !copyOf(home, load)))
    notes.push(
      `Another home keeps the file for ${slotInWords(kept)}, so ${feedName(kept)} is left with no import rows.`,
    );
  const isEmpty = feeds.length + remade.length === 0;
  const nothing =
    action === "replace" ? "There is no date-passed file to put in its place." : "There is nothing to undo.";
  return {
    summary: isEmpty ? nothing : summaryOf(plan, again.size),
    isEmpty,
    files,
    exports: feeds
      .flatMap((feed) => staleExports(home, feed, addDays(feed.from, -1)))
      .filter(({ loadId, date }) => unchanged.get(loadId) !== date),
    notes,
    token: tokenOf(plan),
  };
}

function rowsInWords({ action, reloaded }: Plan, { loads, kept, ...feed }: FeedPlan): string {
  const versions = plural(
    loads.reduce((sum, load) => sum + openedBy(load), 0),
    "version",
  );
  const now = `${feedName(feed)} has ${plural(loads.at(-1)!.currentRows, "current row")}.`;
  return action === "rewind" && !reloaded?.length
    ? `${now} This removes ${versions}, and leaves ${plural(kept?.currentRows ?? 0, "current row")}.`
    : `${now} This removes ${versions}, and writes those that the files then give.`;
}

function summaryOf({ action, feeds, newcomers }: Plan, replays: number): string {
  const count = feeds.reduce((sum, { loads }) => sum + loads.length, 0);
  const names = feeds.length > 5 ? plural(feeds.length, "feed") : feeds.map(feedName).join(", ");
  const undoes = `This undoes ${plural(count, "load")}${names && ` of ${names}`}`;
  const again = replays > 0 ? `, and loads the first ${plural(replays, "file")} of the date again` : "";
  if (action === "rewind") return `${undoes}${again}. Their files are kept, and load again by retry.`;
  const first = newcomers.length > 0 ? `, loads ${newcomersInWords(newcomers)},` : ",";
  return `${undoes}${first} and loads ${plural(replays, "file")} again from the archive.`;
}

function newcomersInWords(newcomers: Newcomer[]): string {
  const count = new Set(newcomers.map(({ record }) => record.bundle ?? record.id)).size;
  const [first, last] = [newcomers[0]!.record, newcomers.at(-1)!.record];
  if (count === 1) return `${first.name} for ${slotInWords(first)}`;
  const replaced = new Set(newcomers.flatMap(({ replaces }) => replaces)).size;
  const instead = replaced > 0 ? ` in place of ${plural(replaced, "loaded one")}` : "";
  return `${plural(count, "new file")} for ${datesInWords(first.date, last.date!)}${instead}`;
}

export function previewOfPrune(
  home: Home,
  before: IsoDate,
  { files, kept }: Record<"files" | "kept", FileRecord[]>,
): Preview {
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  const isEmpty = files.length === 0;
  const notes = kept.map(({ name, status, ...slot }) => {
    return `${name}, for ${slotInWords(slot)}, is kept: ${status === "loaded" ? "it is its feed's last file" : "it may load again"}.`;
  });
  if (!isEmpty) notes.push("The tables keep every row. But a repair that needs one of these files will be refused.");
  return {
    summary: isEmpty
      ? `There is nothing to delete from before ${before}.`
      : `This deletes ${plural(files.length, "archived file")} (${plural(bytes, "byte")}) from before ${before}, for good.`,
    isEmpty,
    files: files.map((record) => touched(home, record, "deleted")),
    exports: [],
    notes,
    token: digest(files.map(({ id }) => id)),
  };
}

export function exportInWords({ entity, source, from, date, sequence, changes, file, at }: ExportRecord): string {
  const held = changes ? `the changes of ${datesInWords(from, date)}` : `the rows of ${date}`;
  const what = sequence === null ? held : `${held} as number ${sequence}`;
  return `${file ?? "an export to standard output"} (${feedName({ entity, source })}, ${what}, made ${at.slice(0, 10)})`;
}
