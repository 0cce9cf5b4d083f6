// Where a file lies follows from its status. A change is recorded first and the file moved afterwards, so that
// whichever command comes after a crash can finish the move. Everything that writes here needs the `load` lock.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { wallClock } from "../calendar/clock.js";
import { pinnedLines } from "../control/erasures.js";
import { updateFile, type FileRecord, type FileStatus } from "../control/files.js";
import type { ExtractFile } from "../format/extract.js";
import { ERASED } from "../format/opening/folders.js";
import type { Home } from "../home/home.js";
import { pathPart } from "../home/path-part.js";
import type { Inbox } from "../spec/inbox-settings.js";
import { filesBelow } from "../system/file-tree.js";
import { feedName } from "../values/feed.js";

/** What a file's path ends in for its control file, and for its report. */
export const SIDECAR = ".control";
export const REPORT = ".report.txt";
/** What the folder of a delivery of several files ends in. */
export const FOLDER = ".files";

/** The archive keeps the files that are not in force apart, so that it alone says what the tables should hold. */
const NOT_LOADED = "not-loaded";
export const isAmongLoaded = (place: string): boolean => place.split("/")[2] !== NOT_LOADED;

type Stored = Pick<FileRecord, "key" | "name"> & Partial<Pick<FileRecord, "contents">>;

export const storedName = ({ name, contents }: Stored) => pathPart(name) + (contents ? FOLDER : "");

export const heldPath = (record: Stored): string => `data/held/${record.key}-${storedName(record)}`;

/** The inbox that a file came through. Its name may hold folders. */
export const inboxOf = ({ origin, name }: Pick<FileRecord, "origin" | "name">): string =>
  name.split("/").reduce((folder) => dirname(folder), origin);

/** Undefined for a file that came another way, or whose inbox is no longer in the settings. */
export const inboxSettingsOf = ({ settings }: Home, record: FileRecord): Inbox | undefined =>
  settings.inboxes.find(({ path }) => path === inboxOf(record));

/** Where a taken file is now, or null if it has been deleted. */
export function pathOf(home: Home, record: FileRecord, ending = ""): string | null {
  const place = placeOf(home, record, ending);
  return place === null ? null : join(home.dir, place + ending);
}

export function isAtHand(home: Home, record: FileRecord): boolean {
  const path = pathOf(home, record);
  return path !== null && existsSync(path) && (record.sidecar === null || existsSync(pathOf(home, record, SIDECAR)!));
}

/** A taken file, as the readers want it. */
export function extractFileOf(home: Home, record: FileRecord): ExtractFile {
  const path = pathOf(home, record);
  if (path === null) throw new Error(`File ${record.id}, ${record.name}, is no longer in the archive.`);
  // The folder is asked, and not the record: an admin may have taken a wrong part out of it.
  const contents = record.contents && filesBelow(path).map((name) => ({ name, path: join(path, name) }));
  return {
    path,
    name: record.name,
    recorded: { ...recordedOf(home, record)!, ...erasedOf(home, record, path, contents ?? []) },
    ...(record.sidecar !== null && { sidecarPath: pathOf(home, record, SIDECAR)! }),
    ...(contents && { contents }),
  };
}

function erasedOf(home: Home, { key }: FileRecord, folder: string, contents: ExtractFile[]) {
  const notes = contents.filter(({ name }) => name.startsWith(ERASED));
  const copies = notes.map(({ name, path }) => [join(folder, name.slice(ERASED.length)), path] as const);
  const pinned = pinnedLines(home, key);
  return { ...(copies.length > 0 && { erasedCopies: Object.fromEntries(copies) }), ...(pinned && { pinned }) };
}

/** For a file that is not on record yet, it is arriving now. */
export function recordedOf(home: Home, record: FileRecord | undefined): ExtractFile["recorded"] {
  const arrivedAt = record ? new Date(record.arrivedAt) : new Date();
  const date = record?.date ?? wallClock(arrivedAt, home.settings.timezone).date;
  return { entity: record?.entity, date, sequence: record?.sequence };
}

/** Records a new status, and with it where the file belongs. `finishMoves` then puts it there. */
export function setStatus(home: Home, record: FileRecord, status: FileStatus, more: Partial<FileRecord> = {}): void {
  const from = placeOf(home, record);
  const folder = status === "held" ? "data" : status === "quarantined" ? "quarantine" : "archive";
  const changes = folder === "archive" ? { ...more, replay: null } : more;
  if (from === null) return updateFile(home, record, { ...changes, status });
  const { source = record.source, date = record.date, sequence = record.sequence } = more;
  // A place in the archive names the file's feed and date, and whether it is in force.
  const isSamePlace = source === record.source && date === record.date && sequence === record.sequence;
  const fitsShelf = isAmongLoaded(from) === (status === "loaded") && isSamePlace;
  const isThere = from.startsWith(`${folder}/`) && (folder !== "archive" || fitsShelf);
  const path = isThere ? from : newPlace(home, { ...record, ...changes, status }, folder);
  // A file that stays in quarantine moves onto itself, which writes its report afresh.
  const movingFrom = path !== from || status === "quarantined" ? from : null;
  updateFile(home, record, { ...changes, status, path, movingFrom });
}

function placeOf(home: Home, { path, movingFrom }: FileRecord, ending = ""): string | null {
  return movingFrom !== null && existsSync(join(home.dir, movingFrom + ending)) ? movingFrom : path;
}

function newPlace(home: Home, record: FileRecord, folder: string): string {
  if (folder === "data") return heldPath(record);
  const { entity, source, date, sequence } = record;
  const feed = entity === null ? "unknown" : pathPart(feedName({ entity, source }));
  const shelf = record.status === "loaded" ? feed : `${feed}/${NOT_LOADED}`;
  const slot = date ? `${date.slice(0, 4)}/${date}${sequence === null ? "" : `_${sequence}`}-` : "";
  const start = folder === "quarantine" ? `${folder}/` : `${folder}/${shelf}/${slot}`;
  const place = `${start}${record.id}-${storedName(record)}`;
  // Ids start again if control.db is lost or restored, and the folders may hold files from before that.
  const isTaken = ["", SIDECAR, REPORT].some((ending) => existsSync(join(home.dir, place + ending)));
  return isTaken ? `${start}${record.id}-${record.key}-${storedName(record)}` : place;
}
