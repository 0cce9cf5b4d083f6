// Some files are opened before they are read: decrypted, converted, or both. A delivery's folder keeps what each became
// beside what came, so that no replay needs a key or a converter.
import type { ExtractFile } from "../extract.js";
import { isOfMend } from "../mend/log.js";
import { CONVERTED, DECRYPTED, isOpened, SIGNATURES } from "./folders.js";

/** The files that came. */
export const originalsIn = (file: ExtractFile): ExtractFile[] =>
  file.contents?.filter((each) => !isOpened(each.name) && !isOfMend(each)) ?? [file];

/** A delivery in which each opened file stands for its original, whatever today's spec says. */
export function readingOpened(delivery: ExtractFile): ExtractFile {
  const opened = new Map(delivery.contents?.filter(({ name }) => isOpened(name)).map(({ name, path }) => [name, path]));
  if (opened.size === 0) return delivery;
  const contents = originalsIn(delivery).map((file) => {
    const [decryptedPath, signaturesPath] = [opened.get(DECRYPTED + file.name), opened.get(SIGNATURES + file.name)];
    const path = opened.get(CONVERTED + file.name) ?? decryptedPath;
    if (path === undefined) return file;
    return { ...file, path, originalPath: file.path, ...(decryptedPath && { decryptedPath, signaturesPath }) };
  });
  return { ...delivery, contents };
}
