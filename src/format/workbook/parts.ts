// Finds the parts of a workbook within its zip, through their relationships and in any letter case.
import { posix } from "node:path";
import { unescape } from "node:querystring";
import type { Limits } from "../../spec/limits.js";
import type { Zip } from "../bytes/zip.js";
import { overLimit, overRatio, sizeText } from "../unreadable.js";
import { type Part, decodeEntities, parseWhole } from "./xml.js";

/** Empty cells with a style pack very well, so a small workbook is not held to `unpackRatio`. */
const ALWAYS_UNPACKED_BYTES = 16 * 2 ** 20;

export interface Relationship {
  /** The last word of its type, such as `worksheet`. */
  type: string;
  path: string;
}

export interface Parts {
  /** The part's stated size counts against the limits. The zip reader holds it to that size. */
  open(path: string): Part | undefined;
  /** By id. The path "" stands for the zip itself. */
  relationshipsOf(path: string): Promise<Map<string, Relationship>>;
}

export function partsOf(zip: Zip, limits: Limits): Parts {
  const entries = new Map(zip.entries.map((entry) => [entry.fileName.toLowerCase(), entry]));
  let total = 0;

  function open(path: string): Part | undefined {
    const entry = entries.get(path.toLowerCase()) ?? entries.get(unescape(path).toLowerCase());
    if (!entry) return undefined;
    total += entry.uncompressedSize;
    if (total > limits.workbookBytes) {
      throw overLimit(`The workbook unpacks to more than ${sizeText(limits.workbookBytes)}.`, "workbookBytes");
    }
    if (total > Math.max(zip.size * limits.unpackRatio, ALWAYS_UNPACKED_BYTES)) throw overRatio("workbook", limits);
    return { name: entry.fileName, size: entry.uncompressedSize, read: () => zip.read(entry) };
  }

  async function relationshipsOf(path: string): Promise<Map<string, Relationship>> {
    const folder = posix.dirname(path);
    const part = open(posix.join(folder, "_rels", `${posix.basename(path)}.rels`));
    const found = new Map<string, Relationship>();
    if (!part) return found;
    await parseWhole(part, {
      open(name, attributes) {
        if (name !== "Relationship") return;
        const { Id = "", Type = "", Target = "" } = attributes();
        const target = decodeEntities(Target).replaceAll("\\", "/");
        found.set(Id, { type: posix.basename(Type), path: posix.resolve("/", folder, target).slice(1) });
      },
    });
    return found;
  }

  return { open, relationshipsOf };
}
