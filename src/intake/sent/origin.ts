// A file that is sent to the API has its token in place of an inbox.
import type { FileRecord } from "../../control/files.js";

const SCHEME = "api:";

export const sentOrigin = (token: string, name: string): string => `${SCHEME}${token}/${name}`;

/** The name of the token that a file was sent with, or null if it came another way. */
export function senderOf({ origin }: Pick<FileRecord, "origin">): string | null {
  return origin.startsWith(SCHEME) ? origin.slice(SCHEME.length, origin.indexOf("/")) : null;
}

export const isSent = (record: Pick<FileRecord, "origin">): boolean => senderOf(record) !== null;
