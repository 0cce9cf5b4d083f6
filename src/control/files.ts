// The record of every file that the home has seen. The target's load row, not this, says whether one has loaded.
import { randomUUID } from "node:crypto";
import type { Home } from "../home/home.js";
import type { IsoDate } from "../values/column-type.js";
import type { Counts } from "../values/feed.js";
import type { ProblemCode } from "../values/problem.js";
import { statement, transaction } from "./control.js";
import { queueEvent } from "./event-outbox.js";
import { queueReceiptsLast } from "./receipt-outbox.js";
import { tableOf } from "./table.js";

export const FILE_STATUSES = [
  "arriving",
  "held",
  "loaded",
  "duplicate",
  "quarantined",
  "discarded",
  "replaced",
  "rewound",
] as const;
export type FileStatus = (typeof FILE_STATUSES)[number];

export const isPending = (status: FileStatus): boolean => status === "arriving" || status === "held";
export const isDecided = (status: FileStatus): boolean => !isPending(status);

/** The manifest as the sender stated it. */
interface StatedManifest {
  from: IsoDate | null;
  count: number | null;
  hash: string | null;
}

/** What the last look at an arriving file showed. Times are in milliseconds since 1970. */
export interface Sighting {
  /** Changes whenever the file, or its control file, does. */
  signature: string;
  /** When the file was first seen with this signature. */
  since: number;
  /** `complete` matches its byte hash, `short` may be cut short, and `unread` was changing too fast to be read. */
  state: "complete" | "whole" | "short" | "unread";
  /** A digest of the specs under which it was read, and of its checksum and marker files then. */
  specs: string;
  /** A digest of bytes from all over a short file, for a share on which a file fills while its times stand still. */
  sample: string | null;
  /** When it will be taken, or read, if it does not change. */
  readyAt: number;
  /** What its delivery still lacks: `part 2 of 3`, `the marker _SUCCESS`. */
  awaited?: string;
}

interface Soundness {
  body: string;
  spec: string;
  /** The digest of a workbook's own bytes. */
  bytes?: string;
  endsInLineBreak?: boolean;
}

export interface FileRecord {
  id: number;
  /** Names the file for good, in every home. */
  key: string;
  /** What the sender called it. */
  name: string;
  /** The path at which it was found. */
  origin: string;
  status: FileStatus;
  entity: string | null;
  source: string | null;
  date: IsoDate | null;
  /** Its place among its date's files, where the feed has several. */
  sequence: number | null;
  /** For a delivery of several files: their names. `path` is then a folder that holds them. */
  contents: string[] | null;
  /** A file that several entities share has a record for each, and all of those have the same value here. */
  bundle: string | null;
  manifest: StatedManifest | null;
  size: number;
  /** Where it belongs, relative to the home, with `/`. Null in the inbox, and once it has been deleted. */
  path: string | null;
  /** Where it may still lie, until a move is finished. */
  movingFrom: string | null;
  /** The name of the control file that came with it. */
  sidecar: string | null;
  /** What its inbox was allowed to send. Null for any entity. */
  entities: string[] | null;
  sighting: Sighting | null;
  /** Problems that an admin has approved. */
  waived: ProblemCode[];
  counts: Counts | null;
  /** The target's id of its load or, for a duplicate, of the load in force. */
  loadId: number | null;
  /** Set once its hash, columns and count were found sound, with a digest of the spec under which they were. */
  sound: Soundness | null;
  /** Why it waits, where that is no problem of the file's own. */
  reason: string | null;
  /** How many times in a row it was in hand when the gateway died. */
  crashes: number;
  /** For a file that a forced repair could not load again: its place in that repair's order. */
  replay: number | null;
  arrivedAt: string;
  /** When its status last changed. */
  changedAt: string;
}

const files = tableOf<FileRecord>("files", [
  "manifest",
  "entities",
  "sighting",
  "waived",
  "counts",
  "sound",
  "contents",
]);

export const selectFiles = files.select;

/** A date and number as one value in SQL, so that `min` can find a feed's first file. */
export const PLACE_IN_FEED = "date || printf('%015d', sequence)";

export function fileById(home: Home, id: number): FileRecord | undefined {
  return selectFiles(home, "WHERE id = ?", id)[0];
}

export function fileByKey(home: Home, key: string): FileRecord | undefined {
  return selectFiles(home, "WHERE key = ?", key)[0];
}

/** The records of every entity that shares this file, in order of id. */
export function sharesOf(home: Home, record: FileRecord): FileRecord[] {
  return record.bundle === null ? [record] : selectFiles(home, "WHERE bundle = ? ORDER BY id", record.bundle);
}

/** The other shares that stand where this one does, and so are decided with it. */
export function otherShares(home: Home, record: FileRecord): FileRecord[] {
  return sharesOf(home, record).filter(({ id, status }) => id !== record.id && status === record.status);
}

/** The last file in force in a feed. */
export function lastLoadedFile(home: Home, { entity, source }: Pick<FileRecord, "entity" | "source">) {
  const clause = "WHERE status = 'loaded' AND entity = ? AND source IS ? ORDER BY date DESC, sequence DESC LIMIT 1";
  return selectFiles(home, clause, entity, source).at(0);
}

/** In order of arrival. */
export function filesWithStatus(home: Home, status: FileStatus): FileRecord[] {
  return selectFiles(home, "WHERE status = ? ORDER BY id", status);
}

type NewFile = Pick<FileRecord, "name" | "origin" | "status" | "size"> & Partial<Omit<FileRecord, "id">>;

export function addFile(home: Home, file: NewFile): FileRecord {
  const now = new Date().toISOString();
  const fields = { key: randomUUID(), waived: [], crashes: 0, arrivedAt: now, changedAt: now, ...file };
  return transaction(home, () => {
    const record = files.insert(home, fields);
    addHistory(home, record.id, file.status, now);
    return record;
  });
}

/** Changes `record` as well as its row. To change the status of a file that has been taken, use `setStatus`. */
export function updateFile(home: Home, record: FileRecord, changes: Partial<Omit<FileRecord, "id">>): void {
  const isNewStatus = changes.status !== undefined && changes.status !== record.status;
  const fields = isNewStatus ? { ...changes, changedAt: new Date().toISOString() } : changes;
  transaction(home, () => {
    if (isNewStatus) addHistory(home, record.id, fields.status!, fields.changedAt!);
    files.update(home, record, fields);
    if (!isNewStatus || !isDecided(record.status)) return;
    if (home.settings.events) queueEvent(home, record);
    queueReceiptsLast(home, record);
  });
}

/** For a file that left the inbox before it was taken, or that turned out to be another's control file. */
export function forgetFile(home: Home, record: FileRecord): void {
  statement(home, "DELETE FROM files WHERE id = ?").run(record.id);
}

export function hasEverLoaded(home: Home, { id }: FileRecord): boolean {
  return statement(home, "SELECT 1 FROM file_history WHERE fileId = ? AND status = 'loaded'").get(id) !== undefined;
}

export function historyOf(home: Home, id: number): { status: FileStatus; at: string }[] {
  const sql = "SELECT status, at FROM file_history WHERE fileId = ? ORDER BY rowid";
  return statement<{ status: FileStatus; at: string }>(home, sql).all(id);
}

function addHistory(home: Home, id: number, status: FileStatus, at: string): void {
  statement(home, "INSERT INTO file_history (fileId, status, at) VALUES (?, ?, ?)").run(id, status, at);
}
