import type { Home } from "../home/home.js";
import type { IsoDate } from "../values/column-type.js";
import { statement } from "./control.js";

export interface StoredCredential {
  name: string;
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
    `INSERT OR REPLACE INTO credentials (name, user, sealed, setAt, expires, refusedAt, refusal)
     VALUES (:name, :user, :sealed, :setAt, :expires, :refusedAt, :refusal)`,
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
