// What the home knows of each file in an inbox on a connection. A row outlasts the taking, so that none is taken twice.
import { basename } from "node:path";
import type { Home } from "../home/home.js";
import { statement } from "./control.js";

export interface RemoteFile {
  /** As the store last listed it. */
  version: string;
  /** The signature of the copy here, once that holds the whole of this version. */
  copy: string | null;
  isTaken: 0 | 1;
}

/** A file is known by its inbox's folder of copies, without the home, which may move, and by its name. */
export interface RemoteName {
  folder: string;
  name: string;
}

const keyOf = ({ folder, name }: RemoteName) => [basename(folder), name];

export function remoteFile(home: Home, file: RemoteName): RemoteFile | undefined {
  const sql = "SELECT version, copy, isTaken FROM remote_files WHERE inbox = ? AND name = ?";
  return statement<RemoteFile>(home, sql).get(keyOf(file));
}

export function rememberCopy(home: Home, file: RemoteName, version: string, copy: string | null): void {
  statement(home, "INSERT OR REPLACE INTO remote_files VALUES (?, ?, ?, ?, 0)").run(keyOf(file), version, copy);
}

/** In the transaction that records the file as held. It does nothing for a file of any other inbox. */
export function rememberCopyTaken(home: Home, file: RemoteName, copy: string): void {
  const sql = "UPDATE remote_files SET isTaken = 1 WHERE inbox = ? AND name = ? AND copy = ?";
  statement(home, sql).run(keyOf(file), copy);
}

export function forgetRemoteFile(home: Home, file: RemoteName): void {
  statement(home, "DELETE FROM remote_files WHERE inbox = ? AND name = ?").run(keyOf(file));
}
