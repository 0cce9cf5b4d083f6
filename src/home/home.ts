import { mkdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { readSettings, type Settings } from "../spec/settings.js";
import { makePrivateFolder } from "../system/permissions.js";
import { UsageError } from "../values/errors.js";

/** The folder that holds one gateway's specs, files and records. Plain JSON. */
export interface Home {
  dir: string;
  settings: Settings;
  folders: Record<"spec" | "inbox" | "archive" | "quarantine" | "data" | "held" | "work", string>;
}

export function isHome(dir: string): boolean {
  return statSync(join(dir, "spec"), { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** Reads the settings, and makes whichever of the home's own folders are missing. Those with records are closed to others. */
export function openHome(path: string): Home {
  const dir = resolve(path);
  if (!isHome(dir)) {
    throw new UsageError(
      `${dir} is not a gateway home: it has no spec folder. ` +
        `Name a home with --home or GATEWAY_HOME, or make one with "gateway init".`,
    );
  }
  const settings = readSettings(dir);
  const folders = {
    spec: join(dir, "spec"),
    inbox: join(dir, "inbox"),
    archive: join(dir, "archive"),
    quarantine: join(dir, "quarantine"),
    data: join(dir, "data"),
    held: join(dir, "data", "held"),
    work: join(dir, "data", "work"),
  };
  const { archive, quarantine, data, held, work } = folders;
  mkdirSync(folders.inbox, { recursive: true });
  for (const folder of [archive, quarantine, data, held, work]) makePrivateFolder(folder);
  return { dir, settings, folders };
}
