// Secrets at rest: AES-256-GCM under a key that lives outside the home, so a copy of the home gives nothing away.
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";

const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export function keyFile(): string {
  const { GATEWAY_KEY_FILE, APPDATA, XDG_CONFIG_HOME } = process.env;
  if (GATEWAY_KEY_FILE) return resolve(GATEWAY_KEY_FILE);
  const config = process.platform === "win32" ? APPDATA : XDG_CONFIG_HOME;
  return join(config || join(homedir(), ".config"), "gateway", "key");
}

/** A link fails where the name is taken, so two first commands at once agree on one whole key. */
function makeKey(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, `${randomBytes(KEY_BYTES).toString("hex")}\n`, { mode: 0o600, flush: true });
  try {
    linkSync(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(draft);
  }
}

function readKey(path: string): Buffer {
  if (process.platform !== "win32" && statSync(path).mode & 0o077) {
    throw new Error(`Other users can read the key ${path}. Run: chmod 600 ${path}`);
  }
  const text = readFileSync(path, "latin1").trim();
  if (text.length < KEY_BYTES) throw new Error(`${path} is too short to be a key. Restore it, or delete it.`);
  return Buffer.from(hkdfSync("sha256", Buffer.from(text, "latin1"), "", "gateway credentials", KEY_BYTES));
}

/** The name is sealed in, so that one credential's secret cannot be moved under another's name. */
export function seal(name: string, secret: string): string {
  const path = keyFile();
  if (!existsSync(path)) makeKey(path);
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv("aes-256-gcm", readKey(path), nonce).setAAD(Buffer.from(name));
  const sealed = Buffer.concat([cipher.update(secret, "utf8"), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), sealed]).toString("base64");
}

export function unseal(name: string, sealed: string, setAgain = `gateway creds set ${name}`): string {
  const path = keyFile();
  const mend = `Point GATEWAY_KEY_FILE at the key that it was set under, or run: ${setAgain}`;
  if (!existsSync(path))
    throw new Error(`The credential "${name}" cannot be read: there is no key at ${path}. ${mend}`);
  const key = readKey(path);
  const bytes = Buffer.from(sealed, "base64");
  try {
    const decipher = createDecipheriv("aes-256-gcm", key, bytes.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAAD(Buffer.from(name)).setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString();
  } catch {
    throw new Error(`The credential "${name}" cannot be read with the key ${path}. ${mend}`);
  }
}
