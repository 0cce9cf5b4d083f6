// Where a file lies follows from its status. A change is recorded first and the file moved afterwards, so that
// whichever command comes after a crash can finish the move. Everything that writes here needs the `load` lock.
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { quickTransaction, transaction } from "../control/control.js";
import { writeFact } from "../control/facts.js";
import { selectFiles, updateFile, type FileRecord, type FileStatus } from "../control/files.js";
import type { ExtractFile } from "../format/extract.js";
import type { Home } from "../home/home.js";
import { pathPart } from "../home/path-part.js";
import { copyDurably, hasCode, syncFolder } from "../system/disk.js";
import { feedName } from "../values/feed.js";
import { faultOf, type Fault } from "./fault.js";

/** What a file's path ends in for its control file, and for its report. */
export const SIDECAR = ".control";
export const REPORT = ".report.txt";

/** The archive keeps the files that are not in force apart, so that it alone says what the tables should hold. */
const NOT_LOADED = "not-loaded";
export const isAmongLoaded = (place: string): boolean => place.split("/")[2] !== NOT_LOADED;

export function heldPath({ key, name }: Pick<FileRecord, "key" | "name">): string {
  return `data/held/${key}-${pathPart(name)}`;
}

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
  return { path, name: record.name, ...(record.sidecar !== null && { sidecarPath: pathOf(home, record, SIDECAR)! }) };
}

/** Records a new status, and with it where the file belongs. `finishMoves` then puts it there. */
export function setStatus(home: Home, record: FileRecord, status: FileStatus, more: Partial<FileRecord> = {}): void {
  const from = placeOf(home, record);
  const folder = status === "held" ? "data" : status === "quarantined" ? "quarantine" : "archive";
  const changes = folder === "archive" ? { ...more, replay: null } : more;
  if (from === null) return updateFile(home, record, { ...changes, status });
  const { source = record.source, date = record.date } = more;
  // A place in the archive names the file's feed and date, and whether it is in force.
  const fitsShelf = isAmongLoaded(from) === (status === "loaded") && source === record.source && date === record.date;
  const isThere = from.startsWith(`${folder}/`) && (folder !== "archive" || fitsShelf);
  const path = isThere ? from : newPlace(home, { ...record, ...changes, status }, folder);
  // A file that stays in quarantine moves onto itself, which writes its report afresh.
  const movingFrom = path !== from || status === "quarantined" ? from : null;
  updateFile(home, record, { ...changes, status, path, movingFrom });
}

/** Moves every file that is not yet where its record says. Any that cannot be moved are tried again next time. */
export async function finishMoves(home: Home): Promise<Fault[]> {
  const moving = selectFiles(home, "WHERE movingFrom IS NOT NULL");
  if (moving.length === 0) return [];
  // This durable commit carries the quick ones before it, so no power cut leaves a file where no record points.
  transaction(home, () => writeFact(home, "movedAt", new Date()));

  const faults: Fault[] = [];
  const moved: FileRecord[] = [];
  for (const record of moving) {
    try {
      await putInPlace(home, record);
      moved.push(record);
    } catch (error) {
      if (faults.length === 0)
        faults.push(faultOf(error, `${record.name} could not be moved to ${dirname(record.path!)}`));
    }
  }
  await Promise.all([...new Set(moved.map(({ path }) => dirname(join(home.dir, path!))))].map(syncFolder));
  quickTransaction(home, () => moved.forEach((record) => updateFile(home, record, { movingFrom: null })));
  return faults;
}

function placeOf(home: Home, { path, movingFrom }: FileRecord, ending = ""): string | null {
  return movingFrom !== null && existsSync(join(home.dir, movingFrom + ending)) ? movingFrom : path;
}

function newPlace(home: Home, record: FileRecord, folder: string): string {
  if (folder === "data") return heldPath(record);
  const { entity, source, date } = record;
  const feed = entity === null ? "unknown" : pathPart(feedName({ entity, source }));
  const shelf = record.status === "loaded" ? feed : `${feed}/${NOT_LOADED}`;
  const start =
    folder === "quarantine" ? `${folder}/` : `${folder}/${shelf}/${date ? `${date.slice(0, 4)}/${date}-` : ""}`;
  const place = `${start}${record.id}-${pathPart(record.name)}`;
  // Ids start again if control.db is lost or restored, and the folders may hold files from before that.
  const isTaken = ["", SIDECAR, REPORT].some((ending) => existsSync(join(home.dir, place + ending)));
  return isTaken ? `${start}${record.id}-${record.key}-${pathPart(record.name)}` : place;
}

async function putInPlace(home: Home, record: FileRecord): Promise<void> {
  const from = join(home.dir, record.movingFrom!);
  const to = join(home.dir, record.path!);
  mkdirSync(dirname(to), { recursive: true });
  if (record.status === "quarantined") {
    const { reportOf } = await import("./report/report.js");
    writeFileSync(to + REPORT, reportOf(home, record));
  }
  if (from === to) return;
  if (record.movingFrom!.startsWith("quarantine/")) rmSync(from + REPORT, { force: true });
  // The file itself goes last, so that where it lies tells whether the move is done.
  if (record.sidecar !== null) await move(from + SIDECAR, to + SIDECAR);
  await move(from, to);
}

async function move(from: string, to: string): Promise<void> {
  if (!existsSync(from)) return;
  try {
    renameSync(from, to);
  } catch (error) {
    if (!hasCode(error, "EXDEV")) throw error;
    await copyDurably(from, to);
    await syncFolder(dirname(to));
    rmSync(from);
  }
}
