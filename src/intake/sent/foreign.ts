import type { FileRecord } from "../../control/files.js";
import { problem, type Problem } from "../../values/problem.js";
import { senderOf } from "./origin.js";

/**
 * The problem of a file that names an entity which its token may not send. Such a file goes on record under no feed, so
 * that it can neither hold that feed up nor show among its files.
 */
export function foreignEntity(record: FileRecord, entity: string | null): Problem | null {
  const sender = senderOf(record);
  if (sender === null || entity === null || (record.entities?.includes(entity) ?? true)) return null;
  const message =
    `The token "${sender}" may send only ${record.entities!.join(", ")}, and this file is for ${entity}. ` +
    "If it is that sender's file, give the sender a token for that entity too, and have it sent again.";
  return problem("unknown-entity", message, { value: entity });
}
