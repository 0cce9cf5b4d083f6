import type { Home } from "../home/home.js";
import type { IsoDate } from "../values/column-type.js";
import { statement } from "./control.js";

/** A `secret` is a password, a token or a shared signing key. */
export type CredentialKind = "secret" | "ssh-key" | "pgp-private" | "pgp-public";

export interface StoredCredential {
  name: string;
  kind: CredentialKind;
  /** Those of its keys, with a space between. */
  fingerprints: string;
  user: string;
  /** The secret, encrypted. */
  sealed: string;
  setAt: string;
  expires: IsoDate | null;
  refusedAt: string | null;
  /** What the server said. */
  refusal: string | null;
}

export function storedCredentials(home: Home): StoredCredential[] {
  return statement<StoredCredential>(home, "SELECT * FROM credentials ORDER BY name").all();
}

export function storedCredential(home: Home, name: string): StoredCredential | undefined {
  return statement<StoredCredential>(home, "SELECT * FROM credentials WHERE name = ?").get(name);
}

export function storeCredential(home: Home, credential: StoredCredential): void {
  statement(
    home,
    `INSERT OR REPLACE INTO credentials (name, kind, fingerprints, user, sealed, setAt, expires, refusedAt, refusal)
     VALUES (:name, :kind, :fingerprints, :user, :sealed, :setAt, :expires, :refusedAt, :refusal)`,
  ).run(credential);
}

/** Null lifts it. A credential that has been set anew meanwhile is left alone. */
export function recordRefusal(home: Home, { name, sealed }: StoredCredential, refusal: string | null): void {
  const refusedAt = refusal === null ? null : new Date().toISOString();
  const sql = "UPDATE credentials SET refusedAt = ?, refusal = ? WHERE name = ? AND sealed = ?";
  statement(home, sql).run(refusedAt, refusal, name, sealed);
}

export function deleteCredential(home: Home, name: string): void {
  statement(home, "DELETE FROM credentials WHERE name = ?").run(name);
}
