// A spec's `signedBy`, where it names a PGP key. The signatures were checked when the file was opened.
import { readFileSync } from "node:fs";
import type { PgpSignature } from "../../pgp/refusal.js";
import { problem, type Problem } from "../../values/problem.js";
import type { Extract, ExtractFile, ReadSettings } from "../extract.js";

export const signaturesOf = ({ signaturesPath }: ExtractFile): PgpSignature[] =>
  signaturesPath === undefined ? [] : (JSON.parse(readFileSync(signaturesPath, "utf8")) as PgpSignature[]);

/** Whether PGP, and not a signature in the manifest, answers for the file. The key of one that has loaded may be gone. */
export function isProvedByPgp({ spec, file, manifest, hasLoadedBefore }: Extract, settings: ReadSettings): boolean {
  if (spec.signedBy === undefined) return false;
  if (file.signaturesPath !== undefined && (hasLoadedBefore || manifest.hash?.kind !== "hmac")) return true;
  return !!settings.pgpFingerprints?.(spec.signedBy);
}

export function signatureInWords({ keyId, signer, flaw }: PgpSignature): string {
  if (signer) return `signed with the key ${signer}`;
  return flaw
    ? `signed with the key ${keyId}, but that signature does not count (${flaw})`
    : `signed with the key ${keyId}, which no credential holds`;
}

/** A file that has loaded is proved by its bytes, so its key may have been retired, or `signedBy` added, since. */
export function pgpSignatureProblem({ spec, file, hasLoadedBefore }: Extract, settings: ReadSettings): Problem | null {
  if (hasLoadedBefore) return null;
  const name = spec.signedBy!;
  const store = `store it with "gateway creds set ${name} --file KEY", and retry`;
  const fingerprints = settings.pgpFingerprints?.(name);
  if (!fingerprints) {
    const message = `The file is signed with PGP, and ${spec.file} has "signedBy: ${name}", which is no PGP key. If the sender's public key should be that, ${store}.`;
    return problem("pgp-failed", message, { cause: "no key" });
  }
  // The sender has not signed what an admin corrected.
  const signatures = file.mend ? [] : signaturesOf(file);
  if (signatures.some(({ signer }) => fingerprints.includes(signer ?? ""))) return null;
  if (signatures.length === 0) {
    const message = `The file has no PGP signature, and ${spec.file} has "signedBy: ${name}". Have the sender sign it, as "gpg --sign" does.`;
    return problem("hash-mismatch", message, { cause: "not signed" });
  }
  const message =
    `The file is ${signatureInWords(signatures[0]!)}, and ${spec.file} wants a good signature by "${name}". ` +
    `Ask the sender whether it is theirs. If they have a new or extended key, ${store}.`;
  return problem("hash-mismatch", message, { cause: "not signed by its sender" });
}
