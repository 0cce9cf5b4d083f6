// A mended delivery is a folder: the sender's files as they came, an admin's copies, and a log of what was corrected.
// No file is rewritten. Each reading applies the log, so a mend works in every format and in every replay.
import { readFileSync } from "node:fs";
import type { ExtractFile, Heading, Mend, TypedCell } from "../extract.js";
import { isOpened } from "../opening/folders.js";

/** Within a delivery's folder. */
export const MENDED = "gateway-mended/";
export const MEND_LOG = `${MENDED}log.json`;

/** `file` is the data file that is corrected. `copy` and `rows` name files of the folder. */
export type Correction =
  | { kind: "cells"; file: string; cells: TypedCell[] }
  | { kind: "copy"; file: string; copy: string; records: number }
  | { kind: "rejects"; rows: string; records: number; leftOut: Record<string, number[]> };

/** `entities` are the shares of the delivery that it is for. */
export type MendStep = Correction & { at: string; who: string; reason: string | null; entities: string[] };

export interface MendLog {
  /** The feed and date of the original, which a copy need not state. */
  heading: Omit<Heading, "entity">;
  /** For a delivery that was one file: what that, and its control file, are called in the folder. */
  single?: { file: string; sidecar?: string };
  /** Oldest first. */
  steps: MendStep[];
}

export const isOfMend = ({ name }: { name: string }): boolean => name.startsWith(MENDED);

/** Of a folder's files, those that its sender made. Null where opening or a mend has made the folder of a single file. */
export function sentNames(contents: string[] | null): string[] | null {
  const sent = contents?.filter((name) => !isOfMend({ name }) && !isOpened(name));
  return sent && (sent.length > 1 || sent.length === contents!.length) ? sent : null;
}

export function mendLogOf({ contents }: ExtractFile): MendLog | null {
  const log = contents?.find(({ name }) => name === MEND_LOG);
  return log ? (JSON.parse(readFileSync(log.path, "utf8")) as MendLog) : null;
}

export interface MendedDelivery {
  /** As its sender made it. Each file that has been corrected has its `mend`. */
  delivery: ExtractFile;
  /** The files of mended rejected rows, which follow the sender's as further parts. */
  added: ExtractFile[];
}

export function readingMended(folder: ExtractFile): MendedDelivery {
  const log = mendLogOf(folder);
  if (!log) return { delivery: folder, added: [] };
  const { contents, ...outer } = folder;
  const pathOf = (name: string) => contents!.find((file) => file.name === name)?.path ?? `${folder.path}/${name}`;
  const heading = { ...log.heading, entity: folder.recorded?.entity ?? log.steps[0]!.entities[0]! };

  const mends = new Map<string, Mend>();
  const mendOf = (name: string) => mends.get(name) ?? mends.set(name, { cells: [], leftOut: [] }).get(name)!;
  const fresh = (name: string, isRejects = false): Mend => {
    return { copy: { path: pathOf(name), heading, isRejects }, cells: [], leftOut: [] };
  };
  let added: string[] = [];
  for (const step of log.steps.filter(({ entities }) => entities.includes(heading.entity))) {
    if (step.kind === "cells") mendOf(step.file).cells.push(...step.cells);
    else if (step.kind === "copy") {
      mends.set(step.file, fresh(step.copy));
      // A whole copy holds every row.
      added = [];
    } else {
      mends.set(step.rows, fresh(step.rows, true));
      for (const [name, lines] of Object.entries(step.leftOut))
        mendOf(name).leftOut = mendOf(name).leftOut.concat(lines);
      added.push(step.rows);
    }
  }

  const mended = (file: ExtractFile) => (mends.has(file.name) ? { ...file, mend: mends.get(file.name) } : file);
  const { single } = log;
  const delivery = single
    ? mended({ ...outer, path: pathOf(single.file), ...(single.sidecar && { sidecarPath: pathOf(single.sidecar) }) })
    : { ...outer, contents: contents!.filter((file) => !isOfMend(file)).map(mended) };
  return { delivery, added: added.map((name) => mended({ name, path: pathOf(name) })) };
}
