// Files that an admin sends through the page. They wait in the work folder, and go in as `gateway load` takes copies.
import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, posix } from "node:path";
import { recordDecision } from "../../control/decisions.js";
import { nameMatcher } from "../../format/name-pattern.js";
import type { Home } from "../../home/home.js";
import type { Fault } from "../../intake/fault.js";
import { isAskedFor } from "../../intake/inbox/subfolders.js";
import { loadCopies } from "../../pass/pass.js";
import { pairSidecars } from "../../intake/sidecars.js";
import type { Specs } from "../../spec/entity-spec.js";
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

/** The pattern of a part of this name that comes in a folder. Any other file may bring a manifest of its own. */
export function folderNeededBy(name: string, specs: Specs): string | undefined {
  const patterns = isAskedFor(name, specs) ? [] : [...specs.entities.values()].map(({ manifest }) => manifest?.name);
  return patterns.find(
    (pattern) =>
      pattern?.includes("/") &&
      pattern.includes("{part") &&
      nameMatcher(posix.basename(pattern), { ending: ".*" })(name),
  );
}

/** A browser gives no folders, so the form names the one in which a sender would have put these files. */
function nameIn(folder: string | undefined, name: string, specs: Specs): string {
  const steps = folder?.split(/[\\/]/).filter(Boolean) ?? [];
  if (steps.some((step) => step === "." || step === ".."))
    throw new UsageError(`"${folder}" is not the name of a folder within an inbox. Nothing was loaded.`);
  const inFolder = [...steps, name].join("/");
  if (isAskedFor(inFolder, specs)) return inFolder;
  const needsFolder = folderNeededBy(name, specs);
  if (needsFolder === undefined) return name;
  throw new UsageError(
    `${name} is a part that comes in a folder, as in ${needsFolder}, and ${steps.length > 0 ? `"${folder}" is not such a folder` : "an upload brings none"}. ` +
      "Upload it on its delivery's page, or give the folder on its feed's page. Nothing was loaded.",
  );
}

export async function loadUploads(
  home: Home,
  { uploads, folder }: { uploads: Upload[]; folder?: string },
  by: Decider,
  listener: Listener,
): Promise<Fault[]> {
  const specs = readSpecs(home.dir, home.settings);
  const paths = new Map(uploads.map(({ name, path }) => [nameIn(folder, name, specs), path]));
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
