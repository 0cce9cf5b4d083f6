// The hashes that are worked out as a file is read: the one that its manifest states, and the digests that are kept.
import { createReadStream } from "node:fs";
import type { Extract, ReadSettings } from "../extract.js";
import { type Opening, byteHasher } from "./byte-hash.js";
import { type Hasher, createHasher } from "./hashes.js";

export interface Digests {
  /** Of the kind that the manifest states, if it states one. */
  stated: Hasher | null;
  body: Hasher;
  /** Set where the body is rendered from the file. */
  file: Hasher | null;
  addToBody(bytes: Buffer): void;
}

function adderOf(hashers: (Hasher | null)[]): (bytes: Buffer) => void {
  const distinct = [...new Set(hashers)].filter((hasher) => hasher !== null);
  return (bytes) => distinct.forEach((hasher) => hasher.update(bytes));
}

/** A workbook's hash covers its own bytes, and its body's digest only its values, which saving it again leaves alike. */
export async function startDigests(
  extract: Extract,
  opening: Opening,
  settings: ReadSettings,
  isRendered: boolean,
): Promise<Digests> {
  const stated = await byteHasher(extract, opening, settings);
  const sha256 = (extract.manifest.hash?.kind === "sha256" && stated) || (await createHasher("sha256"));
  const addToBoth = adderOf([stated, sha256]);
  if (!isRendered) return { stated, body: sha256, file: null, addToBody: addToBoth };

  for await (const chunk of createReadStream(extract.file.path) as AsyncIterable<Buffer>) addToBoth(chunk);
  const body = await createHasher("sha256");
  return { stated, body, file: sha256, addToBody: adderOf([body]) };
}
