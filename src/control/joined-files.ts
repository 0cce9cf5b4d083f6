// The files of one delivery become one record. An id or a key that was given out before that still leads to it.
import type { Home } from "../home/home.js";
import { statement } from "./control.js";
import { fileById, fileByKey, selectFiles, type FileRecord } from "./files.js";

/** In the caller's transaction. */
export function rememberJoined(home: Home, delivery: FileRecord, files: FileRecord[]): void {
  for (const { id, key } of files.filter((file) => file.id !== delivery.id)) {
    statement(home, "INSERT OR REPLACE INTO joined_files VALUES (?, ?, ?)").run(id, key, delivery.id);
    statement(home, "UPDATE joined_files SET deliveryId = ? WHERE deliveryId = ?").run(delivery.id, id);
    statement(home, "UPDATE decisions SET fileId = ? WHERE fileId = ?").run(delivery.id, id);
  }
}

/** The file with this id, or the delivery that it has become a part of. */
export function deliveryById(home: Home, id: number): FileRecord | undefined {
  return fileById(home, id) ?? joinedTo(home, "id", id);
}

export function deliveryByKey(home: Home, key: string): FileRecord | undefined {
  return fileByKey(home, key) ?? joinedTo(home, "key", key);
}

function joinedTo(home: Home, column: "id" | "key", value: number | string): FileRecord | undefined {
  return selectFiles(home, `WHERE id = (SELECT deliveryId FROM joined_files WHERE ${column} = ?)`, value)[0];
}
