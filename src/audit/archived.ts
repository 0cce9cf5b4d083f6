// Finds a load's file in the archive, and tells why one cannot be read again.
import { fileByKey } from "../control/files.js";
import { identifyDelivery } from "../format/delivery/identify.js";
import { surveyDelivery } from "../format/delivery/records.js";
import type { Extract, ReadSettings } from "../format/extract.js";
import type { Home } from "../home/home.js";
import { isAsLoaded } from "../intake/as-loaded.js";
import { extractFileOf, isAtHand } from "../intake/places.js";
import { type EntitySpec, specsOfOne } from "../spec/entity-spec.js";
import type { Load } from "../warehouse/loads.js";

/** A reason that follows "the file". Only some are something wrong. */
export interface Unread {
  why: string;
  isWrong: boolean;
}

const ALTERED: Unread = { why: "is not as it was when it loaded", isWrong: true };

/** `spec` is the one that the load ran under. */
export async function archivedExtract(
  home: Home,
  load: Load,
  spec: EntitySpec,
  read: ReadSettings,
): Promise<Extract | Unread> {
  const record = fileByKey(home, load.fileKey);
  if (!record) return { why: "is in another home's archive", isWrong: false };
  if (record.path === null) return { why: "has been pruned", isWrong: false };
  if (!isAtHand(home, record)) return { why: "is missing from the archive", isWrong: true };
  const { extract } = await identifyDelivery(extractFileOf(home, record), specsOfOne(spec), read);
  const isOfLoad = extract?.manifest.date === load.date && extract.manifest.source === load.source;
  return isOfLoad ? { ...extract, hasLoadedBefore: true } : ALTERED;
}

export function isIntact(home: Home, load: Load, reading: Parameters<typeof isAsLoaded>[3]): boolean {
  return isAsLoaded(home, fileByKey(home, load.fileKey)!, load.bodyDigest, reading);
}

/** For a file that did not pass again. Its rows may be untouched, and a signing key or a limit have changed. */
export async function whyRefused(home: Home, extract: Extract, load: Load, read: ReadSettings): Promise<Unread> {
  const { bodyDigest, fileDigest, problems } = await surveyDelivery(extract, read);
  if (bodyDigest !== load.bodyDigest && isIntact(home, load, { bodyDigest, fileDigest }))
    return { why: "is intact, but does not pass as a corrected reader now reads it", isWrong: false };
  const isKeyOrLimit = problems.some(({ code }) => code === "limit") || extract.spec.signedBy !== undefined;
  if (bodyDigest !== load.bodyDigest || !isKeyOrLimit) return ALTERED;
  return { why: "is intact, but does not pass under today's signing key or limits", isWrong: false };
}
