// An export for a PGP key. It is written within the home first, so that no plain byte reaches the receiver's folder.
import { createReadStream, mkdirSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { CHUNK_BYTES } from "../format/bytes/content.js";
import { deliver, type Output } from "../format/output.js";
import type { Home } from "../home/home.js";
import { withLock } from "../home/locks.js";
import type { Encrypt } from "../pgp/encrypt.js";
import { pgpEndingOf } from "../pgp/names.js";
import { removeTree } from "../system/file-tree.js";

/** Exports take turns at one folder, so that the next clears away what a killed one left. */
const LOCK = "encrypted-export";

/** Has `write` make the plain file, and delivers it encrypted, with any control file that it puts beside it. */
export function writeEncrypted<T>(home: Home, out: Output, encrypt: Encrypt, write: (path: string) => Promise<T>) {
  const name = typeof out === "string" ? basename(out) : "";
  const ending = pgpEndingOf(name);
  const plainName = basename(name, ending) || "export";
  const armoured = ending.toLowerCase() === ".asc";
  const folder = join(home.folders.work, LOCK);
  const send = (plain: string, to: Output) =>
    deliver(to, encrypt(createReadStream(join(folder, plain), { highWaterMark: CHUNK_BYTES }), { armoured }));
  return withLock(home, LOCK, async () => {
    removeTree(folder);
    mkdirSync(folder);
    try {
      const written = await write(join(folder, plainName));
      await send(plainName, out);
      for (const control of readdirSync(folder).filter((other) => other !== plainName))
        await send(control, join(dirname(out as string), control + ending));
      return written;
    } finally {
      removeTree(folder);
    }
  });
}
