// A home's PGP keys, for the files that come and go.
import { storedCredential, storedCredentials } from "../control/credentials.js";
import type { Home } from "../home/home.js";
import type { Encrypt } from "../pgp/encrypt.js";
import type { Keyring } from "../pgp/open.js";
import { credentialOf, pgpKeysOf } from "./store.js";

/** Signatures are checked with every PGP key, since a file's spec is not known until it has been opened. */
export function keyringOf(home: Home): Keyring & { missing: string[] } {
  const { keys } = home.settings.pgp;
  const missing = keys.filter((name) => !storedCredential(home, name));
  // Of two copies of a key, the later may have been extended or revoked, and the first is the one that is used.
  const all = storedCredentials(home)
    .filter(({ kind }) => kind.startsWith("pgp"))
    .sort((a, b) => b.setAt.localeCompare(a.setAt));
  return {
    decrypting: keys.filter((name) => !missing.includes(name)).map((name) => pgpKeysOf(home, name, "pgp-private")),
    verifying: all.map(({ name }) => pgpKeysOf(home, name, "pgp-public")),
    missing,
  };
}

/** Null unless the credential is a PGP key. */
export function pgpFingerprintsOf(home: Home, name: string): string[] | null {
  const stored = storedCredential(home, name);
  return stored?.kind.startsWith("pgp") ? stored.fingerprints.split(" ") : null;
}

/** The secret that signs a manifest. There is none where `signedBy` names a PGP key, with which only its owner signs. */
export function signingKeyOf(home: Home, name: string): string | undefined {
  return pgpFingerprintsOf(home, name) ? undefined : credentialOf(home, name).secret;
}

export async function encrypterOf(home: Home, name: string): Promise<Encrypt> {
  return (await import("../pgp/encrypt.js")).encrypterFor(name, pgpKeysOf(home, name, "pgp-public"));
}
