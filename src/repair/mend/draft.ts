// Works a mend out, and lays it in a folder as it would be kept. Nothing is recorded. Needs the `load` lock.
import { writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { FileRecord } from "../../control/files.js";
import { companionRole } from "../../format/delivery/companions.js";
import type { ExtractFile, Heading } from "../../format/extract.js";
import { MEND_LOG, MENDED, mendLogOf, type MendLog, type MendStep } from "../../format/mend/log.js";
import type { Home } from "../../home/home.js";
import { pathPart } from "../../home/path-part.js";
import { extractFileOf, SIDECAR } from "../../intake/places.js";
import { isSidecar } from "../../intake/sidecars.js";
import { loadFolderOf } from "../../intake/work-folder.js";
import type { Specs } from "../../spec/entity-spec.js";
import { copyDurably } from "../../system/disk.js";
import { filesBelow, linkOrCopy, placeFiles, relativeName, removeTree, sizeOfTree } from "../../system/file-tree.js";
import type { Decider } from "../named.js";
import { draftCells, type CellRequest } from "./cells.js";
import { draftCopy } from "./copies.js";
import { headingFor } from "./heading.js";
import { draftRejectedRows } from "./rejected-rows.js";
import { refused, subjectOf, type Drafted, type GivenFile, type Subject } from "./subject.js";

/** For a loaded file, `files` are its mended rejected rows, unless `whole` is set. */
export type Corrections = { cells: CellRequest[] } | { files: GivenFile[]; whole?: boolean };

export interface MendDraft {
  /** The originals' records. The one that was named comes first. */
  shares: FileRecord[];
  heading: Heading;
  steps: MendStep[];
  doubts: string[];
  /** Where the mended delivery lies, relative to the home, and what it holds. */
  folder: Pick<FileRecord, "contents" | "size" | "sidecar" | "movingFrom"> & { path: string };
}

export async function draftMend(home: Home, specs: Specs, record: FileRecord, asked: Corrections, by: Decider) {
  const subject = await subjectOf(home, specs, record);
  const heading = await headingFor(subject, "files" in asked ? asked.files[0] : undefined);
  const original = extractFileOf(home, record);
  const earlier = mendLogOf(original);
  const drafts =
    "cells" in asked
      ? await draftCells(subject, asked.cells)
      : await draftFiles(subject, heading, asked, earlier?.steps.length ?? 0);

  const at = new Date().toISOString();
  const steps = drafts.map(({ correction, entities }): MendStep => ({ ...correction, entities, at, ...by }));
  const { entity: _, ...ofFile } = heading;
  const single = earlier ? earlier.single : singleIn(original);
  const log: MendLog = { heading: ofFile, single, steps: [...(earlier?.steps ?? []), ...steps] };
  const given = drafts.flatMap(({ files }) => files);
  const draft: MendDraft = {
    shares: subject.shares,
    heading,
    steps,
    doubts: drafts.flatMap(({ doubts }) => doubts),
    folder: await layOut(home, record, original, given, log),
  };
  return draft;
}

async function draftFiles(
  subject: Subject,
  heading: Heading,
  { files: all, whole }: { files: GivenFile[]; whole?: boolean },
  stepsBefore: number,
): Promise<Drafted[]> {
  const { specs } = subject;
  // A copy is held to no control file, so one that comes along is passed over.
  const files = all.filter(({ name }) => !isSidecar(name, specs) && !companionRole(name, specs));
  if (files.length === 0) throw refused("Give the corrected data file. It needs no control file, checksum or marker.");
  const areRejects = subject.record.status === "loaded" && !whole;
  if (areRejects && files.length > 1) throw refused("Give the mended rejected rows as one file.");
  const drafts: Drafted[] = [];
  for (const [at, given] of files.entries()) {
    const storedAs = `${MENDED}${stepsBefore + at + 1}-${pathPart(posix.basename(given.name))}`;
    drafts.push(await (areRejects ? draftRejectedRows : draftCopy)(subject, heading, given, storedAs));
  }
  const originals = drafts.map(({ correction }) => correction.kind === "copy" && correction.file);
  if (new Set(originals).size < originals.length)
    throw refused("Two of these would take the place of one file. Give only the corrected one.");
  return drafts;
}

function singleIn({ name, contents, sidecarPath }: ExtractFile): MendLog["single"] {
  const file = pathPart(name);
  return contents ? undefined : { file, ...(sidecarPath && { sidecar: file + SIDECAR }) };
}

async function layOut(home: Home, record: FileRecord, original: ExtractFile, given: GivenFile[], log: MendLog) {
  const folder = join(loadFolderOf(home), "mend");
  removeTree(folder);
  const sent = original.contents?.filter(({ name }) => name !== MEND_LOG) ?? [
    { name: log.single!.file, path: original.path },
    ...(original.sidecarPath ? [{ name: log.single!.sidecar!, path: original.sidecarPath }] : []),
  ];
  const logPath = `${folder}.json`;
  writeFileSync(logPath, `${JSON.stringify(log)}\n`);
  // An admin may edit a file in quarantine, so what stays in the archive is copied.
  const put = record.status === "quarantined" ? linkOrCopy : copyDurably;
  await placeFiles([
    ...sent.map(({ name, path }) => ({ from: path, to: join(folder, name), put })),
    ...[...given, { name: MEND_LOG, path: logPath }].map(({ name, path }) => {
      return { from: path, to: join(folder, name), put: copyDurably };
    }),
  ]);
  removeTree(logPath);
  const path = relativeName(home.dir, folder);
  return { path, contents: filesBelow(folder), size: sizeOfTree(folder), sidecar: null, movingFrom: null };
}
