import { randomUUID } from "node:crypto";
import { openSync, unlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/**
 * A file to append to and read. It loses its name at once, so no other user can open it and a crash leaves nothing behind.
 */
export function openTemporary(folder = tmpdir()): number {
  const path = join(folder, `.gateway-${randomUUID()}.tmp`);
  const fd = openSync(path, "ax+", 0o600);
  unlinkSync(path);
  return fd;
}
