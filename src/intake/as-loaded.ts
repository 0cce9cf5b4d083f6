import type { FileRecord } from "../control/files.js";
import type { Home } from "../home/home.js";
import type { Findings } from "../judge/findings.js";
import { sizeOfTree } from "../system/file-tree.js";
import { pathOf } from "./places.js";

/**
 * Whether a new reading of an archived file shows it to be the one that loaded with this body. A workbook's body is
 * rendered from its bytes, and a corrected reader may render it otherwise, so its bytes prove it.
 */
export function isAsLoaded(
  home: Home,
  record: FileRecord,
  body: string,
  { bodyDigest, fileDigest }: Pick<Findings, "bodyDigest" | "fileDigest">,
): boolean {
  if (bodyDigest === body || !fileDigest) return bodyDigest === body;
  // Version 0.1.0 kept no digest of the bytes. Their number is known, and saving a workbook again changes it.
  return record.sound?.bytes ? record.sound.bytes === fileDigest : sizeOfTree(pathOf(home, record)!) === record.size;
}
