// An export for a PGP key. It is written within the home first, so that no plain byte reaches the receiver's folder.
import { createReadStream, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { CHUNK_BYTES } from "../format/bytes/content.js";
import { deliver, type Output } from "../format/output.js";
import type { Home } from "../home/home.js";
import { withWorkFolder } from "../intake/work-folder.js";
import type { Encrypt } from "../pgp/encrypt.js";
import { pgpEndingOf } from "../pgp/names.js";

/** Has `write` make the plain file, and delivers it encrypted, with any control file that it puts beside it. */
export function writeEncrypted<T>(home: Home, out: Output, encrypt: Encrypt, write: (path: string) => Promise<T>) {
  const name = typeof out === "string" ? basename(out) : "";
  const ending = pgpEndingOf(name);
  const plainName = basename(name, ending) || "export";
  const armoured = ending.toLowerCase() === ".asc";
  return withWorkFolder(home, "encrypted-export", async (folder) => {
    const send = (plain: string, to: Output) =>
      deliver(to, encrypt(createReadStream(join(folder, plain), { highWaterMark: CHUNK_BYTES }), { armoured }));
    const written = await write(join(folder, plainName));
    await send(plainName, out);
    for (const control of readdirSync(folder).filter((other) => other !== plainName))
      await send(control, join(dirname(out as string), control + ending));
    return written;
  });
}
