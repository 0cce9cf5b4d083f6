import { createHash } from "node:crypto";
import { hostname } from "node:os";

/** The hidden name of a file that is being put. It is the same at each try, so that what a kill left is written over. */
export function draftName(writer: string, path: string): string {
  const digest = createHash("sha256").update([hostname(), writer, path].join("\0")).digest("hex");
  return `.gateway-${digest.slice(0, 32)}.tmp`;
}
