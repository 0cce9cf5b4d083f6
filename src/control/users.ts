import type { Home } from "../home/home.js";
import { statement } from "./control.js";

export type Role = "admin" | "viewer";

export interface StoredUser {
  name: string;
  role: Role;
  /** Of the password, with its salt and cost. */
  hash: string;
  setAt: string;
}

export function storedUsers(home: Home): StoredUser[] {
  return statement<StoredUser>(home, "SELECT * FROM users ORDER BY name").all();
}

export function storedUser(home: Home, name: string): StoredUser | undefined {
  return statement<StoredUser>(home, "SELECT * FROM users WHERE name = ?").get(name);
}

export function storeUser(home: Home, user: StoredUser): void {
  statement(home, "INSERT OR REPLACE INTO users VALUES (:name, :role, :hash, :setAt)").run(user);
}

export function deleteUser(home: Home, name: string): void {
  statement(home, "DELETE FROM users WHERE name = ?").run(name);
}
