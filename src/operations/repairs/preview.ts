// What a repair would touch, as plain data and in words.
import { staleExports, type ExportRecord } from "../../control/exports.js";
import type { FileRecord } from "../../control/files.js";
import type { Home } from "../../home/home.js";
import { copyOf } from "../../intake/finish-repair.js";
import { isAtHand } from "../../intake/places.js";
import { replayedFiles } from "../../repair/needed-files.js";
import { digest, tokenOf, type Plan } from "../../repair/plan.js";
import type { IsoDate } from "../../values/column-type.js";
import { addDays } from "../../values/dates.js";
import { feedName } from "../../values/feed.js";
import { datesInWords, plural } from "../../values/words.js";

interface TouchedFile {
  id: number;
  file: string;
  feed: string | null;
  date: IsoDate | null;
  becomes: "loaded" | "loaded again" | "replaced" | "rewound" | "deleted";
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
  /** Give it to `repair`, which then touches exactly this or nothing. */
  token: string;
}

function touched({ id, name, entity, source, date }: FileRecord, becomes: TouchedFile["becomes"]): TouchedFile {
  return { id, file: name, feed: entity === null ? null : feedName({ entity, source }), date, becomes };
}

export function previewOfPlan(home: Home, plan: Plan, droppedTables: string[] = []): Preview {
  const { action, feeds, remade, newcomer } = plan;
  const again = new Set(replayedFiles(plan).map(({ id }) => id));
  const records = feeds.flatMap(({ files }) => files).filter(({ id }) => id !== newcomer?.record.id);
  const files = records.map((record) =>
    touched(record, again.has(record.id) ? "loaded again" : newcomer ? "replaced" : "rewound"),
  );
  if (newcomer) files.unshift(touched(newcomer.record, "loaded"));
  const notes = remade.map(({ entity }) => `The tables of ${entity} start again, empty, and fill as its files load.`);
  for (const table of droppedTables)
    notes.push(`${table} is dropped, with any column, index or trigger of yours, since it does not fit its spec.`);
  for (const { name, date } of action === "rewind" ? records.filter((record) => !isAtHand(home, record)) : [])
    notes.push(`${name}, for ${date}, is no longer in the archive. Its rows come back only if it is sent again.`);
  for (const { kept } of action === "rewind" ? feeds : []) {
    if (kept && !copyOf(home, kept))
      notes.push(`Another home keeps the file for ${kept.date}, so ${feedName(kept)} is left with no import rows.`);
  }
  const isEmpty = feeds.length + remade.length === 0;
  return {
    summary: isEmpty ? "There is nothing to undo." : summaryOf(plan, again.size),
    isEmpty,
    files,
    exports: feeds.flatMap((feed) => staleExports(home, feed, addDays(feed.from, -1))),
    notes,
    token: tokenOf(plan),
  };
}

function summaryOf({ action, feeds, newcomer }: Plan, replays: number): string {
  const count = feeds.reduce((sum, { loads }) => sum + loads.length, 0);
  const names = feeds.length > 5 ? plural(feeds.length, "feed") : feeds.map(feedName).join(", ");
  const undoes = `This undoes ${plural(count, "load")}${names && ` of ${names}`}`;
  if (action === "rewind") return `${undoes}. Their files are kept, and load again by retry.`;
  const first = newcomer ? `, loads ${newcomer.record.name} for ${newcomer.record.date},` : ",";
  return `${undoes}${first} and loads ${plural(replays, "file")} again from the archive.`;
}

export function previewOfPrune(before: IsoDate, { files, kept }: Record<"files" | "kept", FileRecord[]>): Preview {
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  const isEmpty = files.length === 0;
  const notes = kept.map(({ name, date, status }) => {
    return `${name}, for ${date}, is kept: ${status === "loaded" ? "it is its feed's last file" : "it may load again"}.`;
  });
  if (!isEmpty) notes.push("The tables keep every row. But a repair that needs one of these files will be refused.");
  return {
    summary: isEmpty
      ? `There is nothing to delete from before ${before}.`
      : `This deletes ${plural(files.length, "archived file")} (${plural(bytes, "byte")}) from before ${before}, for good.`,
    isEmpty,
    files: files.map((record) => touched(record, "deleted")),
    exports: [],
    notes,
    token: digest(files.map(({ id }) => id)),
  };
}

export function exportInWords({ entity, source, from, date, changes, file, at }: ExportRecord): string {
  const what = changes ? `the changes of ${datesInWords(from, date)}` : `the rows of ${date}`;
  return `${file ?? "an export to standard output"} (${feedName({ entity, source })}, ${what}, made ${at.slice(0, 10)})`;
}
