// What a thread does for `readAhead`: reads a whole file with the usual reader, and keeps all that it gave.
import { statSync } from "node:fs";
import { identifyDelivery } from "../../format/delivery/identify.js";
import { openDelivery, type DeliveryRecords } from "../../format/delivery/records.js";
import type { Ending, Extract, ExtractFile, ReadSettings } from "../../format/extract.js";
import { specsOfOne } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import { copyOfBytes, copyOfWords, type Arena } from "../../values/arena.js";
import { cacheApplies } from "../cache/cache-applies.js";
import { recordDigester, type DigestedBatch } from "../cache/record-digests.js";

export interface WholeFile extends Pick<DeliveryRecords, "header" | "member" | "parts"> {
  /** What it was read as, and its signature before that. */
  extract: Extract;
  signature: string;
  batches: DigestedBatch[];
  ending: Ending;
}

/** A malformed record takes far more memory than its bytes. */
const MOST_MALFORMED = 1000;

export function signatureOf(path: string): string {
  const { ino, size, mtimeNs, ctimeNs } = statSync(path, { bigint: true });
  return [ino, size, mtimeNs, ctimeNs].join();
}

/** Reads the file in the way that `like`, an earlier one of its entity, was read. Null unless it fits in the arena. */
export async function readWhole(
  file: ExtractFile,
  like: Extract,
  limits: Limits,
  arena: Arena,
): Promise<WholeFile | null> {
  // Only a signed file is read by more than its extract and the limits, and no such file is read ahead.
  const settings: ReadSettings = {
    limits,
    signingKey() {
      throw new Error("A thread that reads ahead is given no secrets.");
    },
  };
  const signature = signatureOf(file.path);
  const { extract: found } = await identifyDelivery(file, specsOfOne(like.spec), settings);
  if (!found) return null;
  const extract = { ...like, file: found.file, manifest: found.manifest };

  const records = await openDelivery(extract, settings);
  try {
    const digestsOf = records.header && cacheApplies(extract.spec) ? recordDigester(extract, records.header) : null;
    const batches: DigestedBatch[] = [];
    let room = arena.buffer.byteLength;
    let malformed = 0;
    for await (const batch of records.batches) {
      const { bytes, lines, bounds, ...rest } = batch;
      const digests = digestsOf?.(batch);
      for (const array of [bytes, lines, bounds, digests, rest.written?.bytes]) room -= array?.byteLength ?? 0;
      if (room < 0 || (malformed += rest.malformed.length) > MOST_MALFORMED) return null;
      batches.push({
        ...structuredClone(rest),
        bytes: copyOfBytes(arena, bytes),
        lines: copyOfWords(arena, lines),
        bounds: copyOfWords(arena, bounds),
        digests: digests && copyOfWords(arena, digests),
      });
    }
    const ending = await records.finish();
    return {
      extract,
      signature,
      batches,
      ending,
      header: records.header,
      member: records.member,
      parts: records.parts,
    };
  } finally {
    await records.close();
  }
}
