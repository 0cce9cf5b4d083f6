// Where a step's `to:` delivers.
import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import { safeMessage } from "../../creds/redact.js";
import { CredentialRefused } from "../../creds/store.js";
import { fillTemplate } from "../../spec/jobs/template.js";
import { placeName, type Place } from "../../spec/store-settings.js";
import { withStore } from "../../stores/open.js";
import { StepFailure } from "../step-failure.js";
import type { Task } from "./task.js";

export interface Destination {
  /** What the step writes to: a file, or a folder in which it names its files. */
  out: string;
  /** Takes a file that was written there the rest of its way, and returns where it now is. */
  send(file: string): Promise<string>;
}

export function destinationOf({ home, dates, scratch }: Task, to: Place, source: string | null): Destination {
  const { connection } = to;
  const path = fillTemplate(to.path, dates, source);
  if (!connection) {
    const out = resolve(home.dir, path);
    mkdirSync(dirname(out), { recursive: true });
    return { out, send: async (file) => file };
  }

  const drafts = `${scratch}-to`;
  mkdirSync(drafts, { recursive: true });
  const isFolder = path.endsWith("/");
  async function put(file: string): Promise<string> {
    const place = { connection, path: posix.join(isFolder ? path : posix.dirname(path), basename(file)) };
    await withStore(home, connection, (store) => store.put(file, place.path)).catch((error) => {
      if (error instanceof CredentialRefused) throw error;
      throw new StepFailure(`Cannot deliver ${placeName(place)}: ${safeMessage(error)}`);
    });
    rmSync(file);
    return placeName(place);
  }
  return {
    out: isFolder ? drafts : join(drafts, posix.basename(path)),
    async send(file) {
      const sent = await put(file);
      // A Parquet or JSON Lines export has a control file, which must come second.
      for (const control of readdirSync(drafts)) await put(join(drafts, control));
      return sent;
    },
  };
}
