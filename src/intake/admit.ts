// Takes copies of files that did not come through an inbox. They count as complete.
import { randomUUID } from "node:crypto";
import { linkSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { transaction } from "../control/control.js";
import { addFile, type FileRecord } from "../control/files.js";
import type { ExtractFile } from "../format/extract.js";
import type { Home } from "../home/home.js";
import { copyDurably, syncFolder } from "../system/disk.js";
import { relativeName } from "../system/file-tree.js";
import { finishMoves } from "./moves.js";
import { heldPath, SIDECAR } from "./places.js";
import { loadFolderOf, emptyLoadFolder } from "./work-folder.js";

/** A file may say where it came from, what its sender may send, and the key that its record is to have. */
export type HandedIn = ExtractFile & Partial<Pick<FileRecord, "key" | "origin" | "entities">>;

/** Needs the `load` lock. Either all of the files are recorded as held, or none is. */
export async function admit(home: Home, files: HandedIn[]): Promise<FileRecord[]> {
  await finishMoves(home);
  emptyLoadFolder(home);
  const copies: Parameters<typeof addFile>[1][] = [];
  for (const { path, name, sidecarPath, key = randomUUID(), origin = resolve(path), entities = null } of files) {
    const copy = join(loadFolderOf(home), key);
    if (sidecarPath) await copyDurably(sidecarPath, copy + SIDECAR);
    // A file past the limit will be refused unread, so it is not worth the time and room of a copy.
    if (statSync(path).size <= home.settings.limits.fileBytes || !linked(path, copy)) await copyDurably(path, copy);
    copies.push({
      key,
      name,
      origin,
      entities,
      status: "held",
      size: statSync(copy).size,
      sidecar: sidecarPath ? basename(sidecarPath) : null,
      path: heldPath({ key, name }),
      movingFrom: relativeName(home.dir, copy),
    });
  }
  await syncFolder(loadFolderOf(home));
  return transaction(home, () => copies.map((copy) => addFile(home, copy)));
}

function linked(path: string, link: string): boolean {
  try {
    linkSync(path, link);
    return true;
  } catch {
    return false;
  }
}
