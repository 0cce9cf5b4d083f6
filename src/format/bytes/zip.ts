// The entries of a zip file, which holds either data files or the parts of an Excel workbook.
import { Readable, pipeline } from "node:stream";
import { crc32, createInflateRaw } from "node:zlib";
import yauzl, { type Entry } from "yauzl";
import { problem } from "../../values/problem.js";
import { excerpt } from "../text/fields.js";
import { Unreadable, damagedArchive } from "../unreadable.js";
import { type Wanted, memberEntry } from "./member.js";
import type { OpenFile } from "./open-file.js";

const MOST_ENTRIES = 10_000;
/** Folders, and what file managers add unasked. */
const CLUTTER = /\/$|^__MACOSX\/|(^|\/)(\.[^/]*|thumbs\.db|desktop\.ini)$/i;
const CHUNK_BYTES = 2 ** 16;
const [STORED, DEFLATED] = [0, 8];
const OTHER_METHODS: Record<number, string> = {
  9: "Deflate64",
  12: "bzip2",
  14: "LZMA",
  93: "Zstandard",
  95: "XZ",
  98: "PPMd",
};

export interface Zip {
  size: number;
  entries: Entry[];
  /** Checked against the entry's stated size and CRC. */
  read(entry: Entry): AsyncGenerator<Buffer>;
  close(): void;
}

function refusal(message: string): Unreadable {
  return new Unreadable(problem("manifest-missing", message, { cause: "not one data file" }));
}

function otherMethod(method: number): Unreadable {
  const name = OTHER_METHODS[method] ?? `method ${method}`;
  const message = `The zip file is compressed with ${name}, and only Deflate can be read. Unpack it and send the file that it holds, or have it zipped with Deflate, or gzipped.`;
  return new Unreadable(problem("encoding", message, { cause: "another compression method" }));
}

/** yauzl's own streams crash the process if one is closed early while another is reading, as a workbook's are. */
function entryBytes(file: OpenFile, entry: Entry, start: number): AsyncIterable<Buffer> {
  async function* packed(): AsyncGenerator<Buffer> {
    for (let at = 0; at < entry.compressedSize;) {
      const chunk = await file.read(Buffer.allocUnsafe(Math.min(CHUNK_BYTES, entry.compressedSize - at)), start + at);
      if (chunk.length === 0) return;
      at += chunk.length;
      yield chunk;
    }
  }
  if (entry.compressionMethod === STORED || entry.compressedSize === 0) return packed();
  const source = Readable.from(packed(), { objectMode: false });
  return pipeline(source, createInflateRaw({ chunkSize: CHUNK_BYTES }), () => {});
}

/** `file` is `path`, opened. */
export async function openZip(path: string, file: OpenFile): Promise<Zip> {
  const zip = await yauzl.openPromise(path, { lazyEntries: true, autoClose: false }).catch((error: unknown) => {
    throw damagedArchive("zip", error);
  });
  async function* read(entry: Entry): AsyncGenerator<Buffer> {
    if (entry.isEncrypted()) throw refusal("The zip file has a password. Have it sent without one.");
    if (![STORED, DEFLATED].includes(entry.compressionMethod)) throw otherMethod(entry.compressionMethod);
    try {
      const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
      let [size, sum] = [0, 0];
      for await (const chunk of entryBytes(file, entry, fileDataStart)) {
        if ((size += chunk.length) > entry.uncompressedSize) break;
        sum = crc32(chunk, sum);
        yield chunk;
      }
      if (size !== entry.uncompressedSize) throw new Error(`${excerpt(entry.fileName)} is not of its stated size`);
      if (sum !== entry.crc32) throw new Error("its checksum is wrong");
    } catch (error) {
      throw damagedArchive("zip", error);
    }
  }
  try {
    if (zip.entryCount > MOST_ENTRIES) throw refusal(`The zip file holds ${zip.entryCount} files. Send one in each.`);
    const entries: Entry[] = [];
    for await (const entry of zip.eachEntry()) entries.push(entry);
    return { size: zip.fileSize, entries, read, close: () => zip.close() };
  } catch (error) {
    zip.close();
    throw damagedArchive("zip", error);
  }
}

export function dataEntries({ entries }: Zip): Entry[] {
  const files = entries.filter(({ fileName }) => !CLUTTER.test(fileName));
  if (files.length > 1 && files.some(({ fileName }) => fileName === "mimetype" || fileName === "[Content_Types].xml")) {
    throw refusal("The file is an office document, but not an .xlsx workbook. Save it as .xlsx or as CSV.");
  }
  return files;
}

export function dataEntry(files: Entry[], wanted?: Wanted): Entry {
  if (wanted?.member !== undefined) return memberEntry(files, wanted);
  if (files.length === 1) return files[0]!;
  const names = files.length > 0 ? ` (${excerpt(files.map(({ fileName }) => fileName).join(", "))})` : "";
  throw refusal(
    `The zip file holds ${files.length} files${names}. Have one data file sent in each, or give each spec its "member".`,
  );
}
