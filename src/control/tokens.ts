import type { Home } from "../home/home.js";
import type { IsoDate } from "../values/column-type.js";
import { statement } from "./control.js";
import { tableOf } from "./table.js";

export type TokenRole = "sender" | "viewer";

export interface StoredToken {
  id: number;
  name: string;
  role: TokenRole;
  /** In upper case. Null for every entity. */
  entities: string[] | null;
  /** The token's SHA-256. */
  hash: string;
  addedAt: string;
  /** Its last day. */
  expires: IsoDate | null;
  /** The last day on which it was accepted. */
  lastUsed: IsoDate | null;
}

const tokens = tableOf<StoredToken>("tokens", ["entities"]);

export const storedTokens = (home: Home): StoredToken[] => tokens.select(home, "ORDER BY name");

export const tokenNamed = (home: Home, name: string) => tokens.select(home, "WHERE name = ?", name).at(0);

export const tokenWithHash = (home: Home, hash: string) => tokens.select(home, "WHERE hash = ?", hash).at(0);

export const { insert: storeToken, update: updateToken } = tokens;

export function deleteToken(home: Home, { id }: StoredToken): void {
  statement(home, "DELETE FROM tokens WHERE id = ?").run(id);
}
