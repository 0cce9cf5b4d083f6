// The entries of a zip file, which holds either one data file or the parts of an Excel workbook.
import { crc32 } from "node:zlib";
import yauzl, { type Entry } from "yauzl";
import { problem } from "../../values/problem.js";
import { excerpt } from "../text/fields.js";
import { Unreadable, damagedArchive } from "../unreadable.js";

const MOST_ENTRIES = 10_000;
/** Folders, and what file managers add unasked. */
const CLUTTER = /\/$|^__MACOSX\/|(^|\/)(\.[^/]*|thumbs\.db|desktop\.ini)$/i;

export interface Zip {
  entries: Entry[];
  /** Checked against the entry's stated size and CRC. */
  read(entry: Entry): AsyncGenerator<Buffer>;
  close(): void;
}

function refusal(message: string): Unreadable {
  return new Unreadable(problem("manifest-missing", message, { cause: "not one data file" }));
}

export async function openZip(path: string): Promise<Zip> {
  const zip = await yauzl.openPromise(path, { lazyEntries: true, autoClose: false }).catch((error: unknown) => {
    throw damagedArchive("zip", error);
  });
  async function* read(entry: Entry): AsyncGenerator<Buffer> {
    if (entry.isEncrypted()) throw refusal("The zip file has a password. Have it sent without one.");
    try {
      let sum = 0;
      for await (const chunk of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
        sum = crc32(chunk, sum);
        yield chunk;
      }
      if (sum !== entry.crc32) throw new Error("its checksum is wrong");
    } catch (error) {
      throw damagedArchive("zip", error);
    }
  }
  try {
    if (zip.entryCount > MOST_ENTRIES) throw refusal(`The zip file holds ${zip.entryCount} files. Send one in each.`);
    const entries: Entry[] = [];
    for await (const entry of zip.eachEntry()) entries.push(entry);
    return { entries, read, close: () => zip.close() };
  } catch (error) {
    zip.close();
    throw damagedArchive("zip", error);
  }
}

export function isWorkbook({ entries }: Zip): boolean {
  return entries.some(({ fileName }) => fileName === "xl/workbook.xml");
}

export function dataEntry({ entries }: Zip): Entry {
  const files = entries.filter(({ fileName }) => !CLUTTER.test(fileName));
  if (files.length === 1) return files[0]!;
  if (files.some(({ fileName }) => fileName === "mimetype" || fileName === "[Content_Types].xml")) {
    throw refusal("The file is an office document, but not an .xlsx workbook. Save it as .xlsx or as CSV.");
  }
  const names = files.length > 0 ? ` (${excerpt(files.map(({ fileName }) => fileName).join(", "))})` : "";
  throw refusal(`The zip file holds ${files.length} files${names}. Have one data file sent in each.`);
}
