// The ways of opening a file, in the order in which they apply. Each turns bytes into bytes, and knows no records.
import { posix } from "node:path";
import { pgpFormOf } from "../../pgp/framing.js";
import type { Specs } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import { convertingSpec } from "../convert/converted.js";
import type { ExtractFile } from "../extract.js";
import { readingMended } from "../mend/log.js";
import { beside } from "../names.js";
import { CONVERTED, DECRYPTED } from "./folders.js";
import { originalsIn, readingOpened } from "./opened.js";
import type { Open } from "./opening.js";

interface Opener {
  /** Where a delivery keeps what it makes. */
  folder: string;
  isNeeded(file: ExtractFile, specs: Specs, limits: Limits): Promise<boolean>;
  load(): Promise<Open>;
}

export const OPENERS: Opener[] = [
  {
    folder: DECRYPTED,
    isNeeded: async ({ path }) => pgpFormOf(path) !== null,
    load: async () => (await import("./decrypt.js")).decryptFile,
  },
  {
    folder: CONVERTED,
    isNeeded: async (file, specs, limits) => (await convertingSpec(file, specs, limits)) !== null,
    load: async () => (await import("../convert/convert.js")).convertFile,
  },
];

/** A delivery's files as its folder would hold them, so with a lone file's control file. */
export function asContents(delivery: ExtractFile, sidecar: string | null): ExtractFile[] {
  const { name, path, sidecarPath, contents } = delivery;
  const control = sidecarPath && sidecar ? [{ name: beside(name, posix.basename(sidecar)), path: sidecarPath }] : [];
  return contents ?? [{ name, path }, ...control];
}

/** Those that are read as they came or as they were opened. An admin's corrected copy takes a file out of this. */
export function filesToOpen(delivery: ExtractFile): ExtractFile[] {
  return originalsIn(readingMended(delivery).delivery).filter(({ mend }) => !mend?.copy);
}

/** Whether any file of a delivery would be read as it is, though it needs opening. */
export async function lacksOpening(
  delivery: ExtractFile,
  specs: Specs,
  limits: Limits,
  openers: Opener[],
): Promise<boolean> {
  const names = new Set(delivery.contents?.map(({ name }) => name));
  const opened = new Map(readingOpened(delivery).contents?.map((file) => [file.name, file]));
  for (const file of filesToOpen(delivery)) {
    for (const { folder, isNeeded } of openers)
      if (!names.has(folder + file.name) && (await isNeeded(opened.get(file.name) ?? file, specs, limits))) return true;
  }
  return false;
}
