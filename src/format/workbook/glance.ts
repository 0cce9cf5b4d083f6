// Whether a large workbook is all there, told from its zip's checksums without parsing its sheet.
import type { Limits } from "../../spec/limits.js";
import { openFile } from "../bytes/open-file.js";
import { openZip } from "../bytes/zip.js";
import type { Extract } from "../extract.js";
import type { Glance } from "../record-format.js";
import { Unreadable } from "../unreadable.js";
import { partsOf } from "./parts.js";

async function readEveryPart(path: string, limits: Limits): Promise<void> {
  const file = openFile(path);
  try {
    const zip = await openZip(path, file);
    try {
      const parts = partsOf(zip, limits);
      for (const { fileName } of zip.entries) {
        const chunks = parts.open(fileName)!.read();
        while (!(await chunks.next()).done);
      }
    } finally {
      zip.close();
    }
  } finally {
    await file.close();
  }
}

export async function glanceAtWorkbook({ file, manifest, spec }: Extract, limits: Limits): Promise<Glance | null> {
  // Only the sheet's last rows show whether a trailer is there.
  if (spec.manifest?.trailer.length) return null;
  try {
    await readEveryPart(file.path, limits);
  } catch (error) {
    if (error instanceof Unreadable) return null;
    throw error;
  }
  // With no count, someone may still be adding rows between saves.
  return { records: 0, isClosed: manifest.count !== null };
}
