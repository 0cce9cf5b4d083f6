// The files that steps make go the way of dropped ones, and their fate is the step's.
import { randomUUID } from "node:crypto";
import { renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { transaction } from "../control/control.js";
import { addFile, type FileRecord } from "../control/files.js";
import { findingsOf } from "../control/findings.js";
import { updateTry, type StepTry } from "../control/job-runs.js";
import { deliveryByKey } from "../control/joined-files.js";
import type { Home } from "../home/home.js";
import { heldPath } from "../intake/places.js";
import { syncFile, syncFolder } from "../system/disk.js";

export function fileOf(home: Home, { fileKey }: Pick<StepTry, "fileKey">): FileRecord | undefined {
  return fileKey === null ? undefined : deliveryByKey(home, fileKey);
}

/** The file and the step's note of it commit together, so a run that dies later finds it and fetches nothing twice. */
export async function handIn(home: Home, tried: StepTry, file: { path: string; name: string; origin: string }) {
  const { name, origin } = file;
  const key = randomUUID();
  const path = heldPath({ key, name });
  const { size } = statSync(file.path);
  await syncFile(file.path);
  renameSync(file.path, join(home.dir, path));
  await syncFolder(home.folders.held);
  transaction(home, () => {
    addFile(home, { key, name, origin, status: "held", size, path });
    updateTry(home, tried, { fileKey: key });
  });
}

/** A `replaced` file's date has been loaded from another. */
export function statusFrom(file: FileRecord | undefined): Exclude<StepTry["status"], "running"> {
  if (file?.status === "held") return "waiting";
  return file && ["loaded", "duplicate", "replaced"].includes(file.status) ? "done" : "failed";
}

/** Free of data values. */
export function fateOf(home: Home, file: FileRecord): string {
  const codes = new Set(findingsOf(home, file.id).problems.map(({ code }) => code));
  const why = codes.size > 0 ? ` (${[...codes].join(", ")})` : "";
  return `File ${file.id}, ${file.name}, is ${file.status}${why}. See: gateway show ${file.id}`;
}
