// Lists the inboxes. A listing is the truth: shares lose events.
import { isUtf8 } from "node:buffer";
import { existsSync, renameSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, sep } from "node:path";
import type { FileRecord } from "../../control/files.js";
import { wasTaken } from "../../control/left-in-inbox.js";
import type { Companion } from "../../format/delivery/companions.js";
import type { Home } from "../../home/home.js";
import type { Specs } from "../../spec/entity-spec.js";
import type { Inbox } from "../../spec/settings.js";
import { inboxError } from "../fault.js";
import { pairSidecars } from "../sidecars.js";
import { statFile, type FileStat } from "./signature.js";
import { LEFT_ALONE, namesBelow } from "./subfolders.js";

/** A file that waits to be taken. */
export interface Arrival {
  /** Relative to its inbox, with `/` after any folder. */
  name: string;
  /** Where it was dropped. `file.path` differs once its taking has begun. */
  origin: string;
  inbox: Pick<Inbox, "entities" | "settle" | "stall">;
  file: FileStat;
  sidecar: (FileStat & { name: string }) | null;
  /** Set for a control file whose data file has not come. */
  isLoneSidecar: boolean;
  /** For a data file whose spec asks for a checksum or a marker: the name of each, and the file if it has come. */
  companions?: Partial<Record<Companion, { name: string; file: FileStat | null }>>;
  /** For one of several files: the size of them all. */
  deliveryBytes?: number;
  /** For a copy of a file on a connection: when that was listed, and why the copy may not be taken, if it may not. */
  remote?: { listedAt: number; waits: string | null };
  record?: FileRecord;
}

/** What a listing of an inbox on a connection has just shown. `waits` is set unless the file's copy is whole and current. */
export interface RemoteListing {
  inbox: Inbox;
  listedAt: number;
  files: Map<string, { modifiedAt: number; waits: string | null }>;
}

/** In order of arrival. */
export async function findIn(home: Home, inbox: Inbox, specs: Specs, listing?: RemoteListing): Promise<Arrival[]> {
  const files = new Map<string, FileStat>();
  for (const name of [...(await namesIn(inbox.path)), ...(await namesBelow(home, inbox, specs))]) {
    const file = statFile(join(inbox.path, name));
    // A copy's own times tell only when it was fetched.
    const modifiedAt = listing?.files.get(name)?.modifiedAt;
    if (file && modifiedAt !== undefined) file.changedNs = BigInt(modifiedAt) * 1_000_000n;
    if (file && !wasTaken(home, file.path, file.signature)) files.set(name, file);
  }
  return pairSidecars([...files.keys()], specs)
    .map(({ name, sidecar, isLoneSidecar }) => {
      const file = files.get(name)!;
      const control = sidecar === null ? null : { ...files.get(sidecar)!, name: sidecar };
      const waits = [name, sidecar ?? name].map((each) => listing?.files.get(each)?.waits).find(Boolean) ?? null;
      const remote = listing && { listedAt: listing.listedAt, waits };
      return { name, origin: file.path, inbox, file, sidecar: control, isLoneSidecar, remote };
    })
    .sort(byArrival);
}

export function byArrival(a: Arrival, b: Arrival): number {
  return Number(a.file.changedNs - b.file.changedNs) || (a.name < b.name ? -1 : 1);
}

/** A marker vouches only for what was there before it. */
export function isMarkedDone({ file, companions }: Arrival): boolean {
  const marker = companions?.done?.file;
  return !!marker && marker.changedNs >= file.changedNs;
}

export function signatureOf({ file, sidecar }: Pick<Arrival, "file" | "sidecar">): string {
  return sidecar ? `${file.signature} ${sidecar.signature}` : file.signature;
}

async function namesIn(folder: string): Promise<string[]> {
  try {
    const names = await readdir(folder, { encoding: "buffer" });
    return names.filter((name) => !LEFT_ALONE.test(name.toString("latin1"))).map((name) => asText(folder, name));
  } catch (error) {
    throw inboxError(folder, error);
  }
}

/** A name that is not UTF-8 cannot be opened as text, so its file would never be seen. It is read as Latin-1. */
function asText(folder: string, name: Buffer): string {
  if (isUtf8(name)) return name.toString();
  const text = name.toString("latin1");
  const path = join(folder, text);
  if (!existsSync(path)) renameSync(Buffer.concat([Buffer.from(folder + sep), name]), path);
  return text;
}
