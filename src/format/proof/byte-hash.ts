// Where a file's body starts, and whether its bytes are the ones that the sender hashed.
import { createReadStream } from "node:fs";
import { placeholdersIn } from "../../spec/line-pattern.js";
import { isEbcdic } from "../../spec/ebcdic.js";
import { type Problem, problem } from "../../values/problem.js";
import { type Content, openContent, withContent } from "../bytes/content.js";
import { type Encoding, encodingOf } from "../bytes/encoding.js";
import type { Extract, ReadSettings } from "../extract.js";
import { unstatedEbcdic } from "../mainframe/advice.js";
import { findManifest, parseManifest } from "../manifest.js";
import { isParquet } from "../parquet/signature.js";
import { Unreadable, nulAdvice } from "../unreadable.js";
import { type Hasher, createHasher, hashOf } from "./hashes.js";
import { isProvedByPgp, pgpSignatureProblem } from "./pgp-signature.js";

export interface Opening {
  encoding: Encoding;
  start: number;
  firstLine: number;
  /** The manifest's fields as they are written, which a signature covers. */
  fields: string[];
  /** Set where the manifest is not the one that identified the file. */
  fault: Unreadable | null;
}

/** Reads the manifest again, from the same bytes that will be loaded: a writer may have been at the file since. */
export async function openingOf(
  content: Content,
  { file, manifest, spec }: Extract,
  settings: ReadSettings,
): Promise<Opening> {
  const encoding = await encodingOf(
    content.head,
    content.workbook || isParquet(content.head) ? "utf-8" : spec.encoding,
  );
  const whole = {
    encoding,
    start: 0,
    firstLine: 1,
    fields: [],
    // Records of bytes may hold anything, so only their own problems can tell.
    fault: spec.recordLength ? null : unstatedEbcdic(content.head, encoding.name, spec),
  };
  if (manifest.line === null && file.sidecarPath === undefined) return whole;

  const head =
    manifest.line === null
      ? await withContent(openContent(file.sidecarPath!, settings.limits), async (sidecar) => sidecar.head)
      : content.head;
  const isKnown = (entity: string): boolean => entity === manifest.entity;
  const asStated = findManifest(head, await encodingOf(head, encoding.name), isKnown);
  // A control file, or a line that a script put above EBCDIC, may have been written on another machine.
  const mayBeAscii = manifest.line === null || isEbcdic(encoding.name);
  const found = asStated ?? (mayBeAscii ? findManifest(head, await encodingOf(head, "utf-8"), isKnown) : null);
  const now = found && parseManifest(found.fields, manifest.line === null ? null : found.line).manifest;
  const parts = ["entity", "source", "from", "date", "count", "hash", "line"] as const;
  const isSame = (part: (typeof parts)[number]) => JSON.stringify(now![part]) === JSON.stringify(manifest[part]);
  // The manifest in an admin's copy is stale, and is only passed over.
  if (found && (file.mend?.copy || parts.every(isSame))) {
    const place = manifest.line === null ? {} : { start: found.bodyStart, firstLine: found.line + 1 };
    return { ...whole, ...place, fields: found.fields };
  }

  const { line } = manifest;
  const changed = problem("manifest-invalid", "The manifest changed while the file was read. Retry it.", { line });
  if (found) return { ...whole, fault: new Unreadable(changed, "it is changing") };
  // It was found in the encoding of another spec.
  const advice = head.subarray(0, 16).includes(0) ? nulAdvice(head) : `Correct "encoding" in ${spec.file}.`;
  return {
    ...whole,
    fault: new Unreadable(problem("encoding", `The file has no manifest in ${encoding.name}. ${advice}`, { line })),
  };
}

/** Null where the manifest has no hash of the bytes that can be checked. */
export async function byteHasher(extract: Extract, opening: Opening, settings: ReadSettings): Promise<Hasher | null> {
  const { manifest, spec } = extract;
  const kind = manifest.hash?.kind;
  if (kind === undefined || kind === "sum" || opening.fault) return null;
  if (kind !== "hmac") return createHasher(kind);
  if (spec.signedBy === undefined || isProvedByPgp(extract, settings)) return null;
  return createHasher(kind, { key: settings.signingKey(spec.signedBy)!, fields: opening.fields });
}

export function statedHex({ manifest: { hash } }: Extract): string | null {
  return hash && hash.kind !== "sum" ? hash.hex : null;
}

/** Whether the file has the kind of hash, or the signature, that the spec asks for. */
export function hashFormProblem(extract: Extract, settings: ReadSettings): Problem | null {
  if (isProvedByPgp(extract, settings)) return pgpSignatureProblem(extract, settings);
  const { manifest, spec } = extract;
  const { hash, line } = manifest;
  if (spec.signedBy !== undefined && hash?.kind !== "hmac") {
    const message = `The file is not signed, and ${spec.file} has "signedBy", so its hash must be "hmac:…". Have the sender sign it.`;
    return problem("hash-mismatch", message, { line, cause: "not signed" });
  }
  if (spec.signedBy === undefined && hash?.kind === "hmac") {
    const message = `The file is signed, but ${spec.file} has no "signedBy" to name the credential that checks it. Add that.`;
    return problem("manifest-invalid", message, { line, cause: "no signedBy" });
  }
  return lacksHash(extract);
}

/** The problem of a file without the hash that its spec requires. A signature is as good as one. */
export function lacksHash({ manifest: { hash, line }, spec, file }: Extract): Problem | null {
  const byTrailer = line === null && file.sidecarPath === undefined && placeholdersIn(spec, "sum").length > 0;
  if (spec.hash === "optional" || spec.signedBy !== undefined || hash || byTrailer) return null;
  const message = `The manifest has no hash, and ${spec.file} says "hash: required". Have the sender add one, as "gateway stamp" does.`;
  return problem("manifest-invalid", message, { line, cause: "no hash" });
}

/** Only hashes, so it runs as fast as the disk. False where the manifest has no hash of the bytes. */
export async function matchesByteHash(extract: Extract, settings: ReadSettings): Promise<boolean> {
  if (statedHex(extract) === null) return false;
  return withContent(openContent(extract.file.path, settings.limits, extract.spec, true), async (content) => {
    const opening = await openingOf(content, extract, settings);
    const hasher = await byteHasher(extract, opening, settings);
    const hex =
      hasher &&
      (await hashOf(content.workbook ? createReadStream(extract.file.path) : content.from(opening.start), hasher));
    return hex === statedHex(extract) && content.fault() === null;
  });
}

/** The line ends with which the body would match its hash, if a transfer in text mode has changed them. */
async function originalLineEnds(
  extract: Extract,
  opening: Opening,
  settings: ReadSettings,
): Promise<string | undefined> {
  const endings = { LF: "\n", CRLF: "\r\n" };
  const trials = await Promise.all(
    Object.entries(endings).map(async ([name, ending]) => ({
      name,
      ending,
      hasher: (await byteHasher(extract, opening, settings))!,
    })),
  );
  await withContent(openContent(extract.file.path, settings.limits, extract.spec), async (content) => {
    let held = "";
    for await (const chunk of content.from(opening.start)) {
      const text = held + chunk.toString("latin1");
      held = text.endsWith("\r") ? "\r" : "";
      const whole = text.slice(0, text.length - held.length);
      for (const { ending, hasher } of trials) hasher.update(Buffer.from(whole.replace(/\r?\n/g, ending), "latin1"));
    }
    for (const { hasher } of trials) hasher.update(Buffer.from(held));
  });
  return trials.find(({ hasher }) => hasher.hex() === statedHex(extract))?.name;
}

/** `complete` says that no record is missing, so that it is worth reading the file again to find the cause. */
export async function hashMismatch(
  extract: Extract,
  opening: Opening,
  settings: ReadSettings,
  { actual, complete }: { actual: string; complete: boolean },
): Promise<Problem> {
  const { hash, line } = extract.manifest;
  const stated = statedHex(extract)!;
  // The right signature is never shown: whoever saw it could put it on this file.
  const finding =
    hash!.kind === "hmac"
      ? `The signature does not match the file under the credential "${extract.spec.signedBy}".`
      : `The manifest gives the ${hash!.kind === "xxh64" ? "XXH64" : "SHA-256"} hash ${stated}, but the body's is ${actual}.`;
  const original = complete ? await originalLineEnds(extract, opening, settings) : undefined;
  const covered = line === null ? "the whole data file" : "every byte after the manifest's line break";
  const advice = original
    ? `It would match with ${original} line ends: they were changed to ${original === "LF" ? "CRLF" : "LF"} in transfer. Have the file sent in binary mode.`
    : complete
      ? `The file was changed after it was hashed, or the sender did not hash ${covered}. Ask for it again.`
      : "The file was probably cut short. Ask for it again.";
  return problem("hash-mismatch", `${finding} ${advice}`, {
    line,
    value: stated,
    cause: original ? "line ends changed" : "bytes differ",
  });
}
