// PGP keys, as a file holds them and as the credential store keeps them: armoured, and with no passphrase.
import { decryptKey, readKeys, type Key, type Subkey } from "openpgp";

const ARMOURED_KEY = /-----BEGIN PGP (PUBLIC|PRIVATE) KEY BLOCK-----[^]*?-----END PGP \1 KEY BLOCK-----/g;

export type KeyUse = "encrypt" | "sign";

/** A file may hold several keys, and several armoured blocks. */
export async function readPgpKeys(content: Buffer | string): Promise<Key[]> {
  const blocks = content.toString().match(ARMOURED_KEY);
  if (!blocks) return readKeys({ binaryKeys: Buffer.from(content) });
  return (await Promise.all(blocks.map((armoredKeys) => readKeys({ armoredKeys })))).flat();
}

export const armoured = (keys: Key[]): string => keys.map((key) => key.armor()).join("");

export const isLocked = (key: Key): boolean => key.isPrivate() && !key.isDecrypted();

export const unlocked = async (key: Key, passphrase: string): Promise<Key> =>
  key.isPrivate() && isLocked(key) ? decryptKey({ privateKey: key, passphrase }) : key;

export const fingerprintOf = (key: Key): string => key.getFingerprint().toUpperCase();

/** The part of a key that serves this use at `date`; with null, whatever its expiry. Throws the reason if none does. */
export function partFor(key: Key, use: KeyUse, date: Date | null, part?: Key | Subkey): Promise<Key | Subkey> {
  const id = part?.getKeyID();
  return use === "encrypt" ? key.getEncryptionKey(id, date) : key.getSigningKey(id, date);
}

/** When the last of the keys' parts for this use expires, in milliseconds. Null if they have no such part. */
export async function lastExpiry(keys: Key[], use: KeyUse): Promise<number | null> {
  const ends: number[] = [];
  for (const key of keys) {
    for (const part of key.getKeys()) {
      if (!(await partFor(key, use, null, part).catch(() => null))) continue;
      ends.push(Math.min(Number(await key.getExpirationTime()), Number(await part.getExpirationTime())));
    }
  }
  return ends.length > 0 ? Math.max(...ends) : null;
}
