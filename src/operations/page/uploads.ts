// Files that an admin sends through the page. They wait in the work folder, and go in as `gateway load` takes copies.
import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { recordDecision } from "../../control/decisions.js";
import type { Home } from "../../home/home.js";
import type { Fault } from "../../intake/fault.js";
import { loadCopies } from "../../pass/pass.js";
import { pairSidecars } from "../../intake/sidecars.js";
import { readSpecs } from "../../spec/read-specs.js";
import { UsageError } from "../../values/errors.js";
import { fileView } from "../file-view.js";
import type { Decider } from "../repairs/decisions.js";
import { passOptions, type Listener } from "../run.js";

/** `name` is the browser's word, and no part of `path`. */
export interface Upload {
  name: string;
  path: string;
}

const folderOf = (home: Home) => join(home.folders.work, "page");

/** A new path for an upload or a download. Whoever asks for it removes the file. */
export function scratchPath(home: Home): string {
  mkdirSync(folderOf(home), { recursive: true });
  return join(folderOf(home), randomUUID());
}

/** Clears away what a crash left behind. */
export function clearScratch(home: Home): Promise<void> {
  return rm(folderOf(home), { recursive: true, force: true });
}

export async function loadUploads(home: Home, uploads: Upload[], by: Decider, listener: Listener): Promise<Fault[]> {
  const specs = readSpecs(home.dir, home.settings);
  const paths = new Map(uploads.map(({ name, path }) => [name, path]));
  if (paths.size < uploads.length) throw new UsageError("Two of the files have one name. Upload them one at a time.");
  const files = pairSidecars([...paths.keys()], specs).map(({ name, sidecar }) => {
    return { name, path: paths.get(name)!, ...(sidecar !== null && { sidecarPath: paths.get(sidecar)! }) };
  });
  const { records, faults } = await loadCopies(home, specs, files, passOptions(home, listener));
  for (const record of records) {
    recordDecision(home, { ...by, action: "upload", subject: record.name, fileId: record.id });
    if (record.status === "held") listener.onFile(fileView(home, record));
  }
  return faults;
}
