// Reads an SSH or PGP key from a file, and proves that it can be used, before it is stored.
import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import type { CredentialKind } from "../control/credentials.js";
import { messageOf, UsageError } from "../values/errors.js";
import type { SshKey } from "./store.js";

export interface KeyToStore {
  kind: Exclude<CredentialKind, "secret">;
  /** What is sealed. */
  secret: string;
  fingerprints: string[];
  expiresAt: Date | null;
}

/** It is called only for a key that has one. */
export type AskPassphrase = () => Promise<string>;

const MOST_BYTES = 2 ** 20;
const SSH_PRIVATE = /^\s*(-----BEGIN (\w+ )?PRIVATE KEY-----|PuTTY-User-Key-File)/;
const SSH_PUBLIC = /^\s*(ssh-|ecdsa-|sk-|---- BEGIN SSH2 PUBLIC)/;

export async function readKeyFile(path: string, askPassphrase: AskPassphrase): Promise<KeyToStore> {
  const content = contentOf(path);
  const text = content.toString();
  if (SSH_PUBLIC.test(text))
    throw new UsageError(`${path} is a public SSH key, which belongs on the server. Give the private one.`);
  return SSH_PRIVATE.test(text) ? readSshKey(path, text, askPassphrase) : readPgpKey(path, content, askPassphrase);
}

function contentOf(path: string): Buffer {
  try {
    if (statSync(path).size <= MOST_BYTES) return readFileSync(path);
  } catch (error) {
    throw new UsageError(`${path} cannot be read: ${messageOf(error)}`);
  }
  throw new UsageError(`${path} holds more than 1 MiB, which is too much for a key.`);
}

const wrongPassphrase = (path: string) => new UsageError(`The passphrase does not open ${path}. Nothing was changed.`);

/** As `ssh-keygen -l` prints it. */
export const sshFingerprint = (publicKey: Buffer): string =>
  `SHA256:${createHash("sha256").update(publicKey).digest("base64").replace(/=+$/, "")}`;

async function readSshKey(path: string, privateKey: string, askPassphrase: AskPassphrase): Promise<KeyToStore> {
  const { utils } = (await import("ssh2")).default;
  const key: SshKey = { privateKey };
  let parsed = utils.parseKey(privateKey);
  if (parsed instanceof Error && /passphrase/i.test(parsed.message)) {
    key.passphrase = await askPassphrase();
    parsed = utils.parseKey(privateKey, key.passphrase);
    if (parsed instanceof Error) throw wrongPassphrase(path);
  }
  if (parsed instanceof Error) {
    const advice = `Put it into OpenSSH's own format with "ssh-keygen -p -f FILE", or with PuTTYgen's export.`;
    throw new UsageError(`The SSH key in ${path} cannot be read: ${parsed.message}. ${advice}`);
  }
  const fingerprints = [sshFingerprint(parsed.getPublicSSH())];
  return { kind: "ssh-key", secret: JSON.stringify(key), fingerprints, expiresAt: null };
}

async function readPgpKey(path: string, content: Buffer, askPassphrase: AskPassphrase): Promise<KeyToStore> {
  const { armoured, fingerprintOf, isLocked, lastExpiry, partFor, readPgpKeys, unlocked } =
    await import("../pgp/keys.js");
  const read = await readPgpKeys(content).catch((error) => {
    const ways = `"gpg --export" or "gpg --export-secret-keys"`;
    throw new UsageError(`${path} is neither a private SSH key nor a PGP key from ${ways}: ${messageOf(error)}`);
  });
  const isPrivate = read[0]!.isPrivate();
  if (read.some((key) => key.isPrivate() !== isPrivate))
    throw new UsageError(`${path} holds both private and public PGP keys. Store each kind under a name of its own.`);

  const uses = await Promise.all([lastExpiry(read, "encrypt"), lastExpiry(read, "sign")]);
  const ends = uses.filter((end) => end !== null);
  if (ends.length === 0) {
    const reason = await partFor(read[0]!, "sign", null).then(String, messageOf);
    throw new UsageError(`The PGP key in ${path} cannot be used: ${reason.replace(/\.$/, "")}. A new key is needed.`);
  }
  const passphrase = read.some(isLocked) ? await askPassphrase() : "";
  const keys = await Promise.all(read.map((key) => unlocked(key, passphrase))).catch((error) => {
    if (/passphrase/i.test(messageOf(error))) throw wrongPassphrase(path);
    throw new UsageError(`The PGP key in ${path} cannot be used: ${messageOf(error)}`);
  });

  // Signing and encrypting may end on different days. The next of those is the one to be warned of.
  const coming = ends.filter((end) => end > Date.now());
  const end = coming.length > 0 ? Math.min(...coming) : Math.max(...ends);
  return {
    kind: isPrivate ? "pgp-private" : "pgp-public",
    secret: armoured(keys),
    fingerprints: keys.map(fingerprintOf),
    expiresAt: Number.isFinite(end) ? new Date(end) : null,
  };
}
