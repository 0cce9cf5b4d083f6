// Opens the Parquet file that some content is, for as long as that content is open.
import { closeSync, openSync, writeFileSync } from "node:fs";
import type { Limits } from "../../spec/limits.js";
import { openTemporary } from "../../system/temporary-file.js";
import type { Content } from "../bytes/content.js";
import { overLimit, Unreadable } from "../unreadable.js";
import { type Footer, readFooter } from "./footer.js";
import { parquetStart } from "./signature.js";
import { type Source, sourceOf } from "./source.js";

const COMPARED_BYTES = 16;

export interface ParquetFile {
  source: Source;
  footer: Footer;
}

/** Null where the content was unpacked from the file. */
function inPlace({ head, onClose }: Content, path: string): Source | null {
  const start = parquetStart(head)!;
  const source = sourceOf(openSync(path, "r"), start);
  onClose(source.close);
  return source.read(0, COMPARED_BYTES).equals(head.subarray(start, start + COMPARED_BYTES)) ? source : null;
}

async function inTemporaryFile(content: Content, chunks: AsyncIterable<Buffer>): Promise<Source> {
  const fd = openTemporary();
  try {
    for await (const chunk of chunks) writeFileSync(fd, chunk);
  } catch (error) {
    closeSync(fd);
    throw error;
  }
  const source = sourceOf(fd);
  content.onClose(source.close);
  return source;
}

/** Throws `Unreadable`. Only a file that came in a zip or gzip is read through here, from `chunks`. */
export async function openParquet(
  content: Content,
  path: string,
  limits: Limits,
  chunks = content.from(parquetStart(content.head)!),
): Promise<ParquetFile> {
  const source = inPlace(content, path) ?? (await inTemporaryFile(content, chunks));
  const fault = content.fault();
  if (fault) throw fault;
  const footer = readFooter(source);
  if (footer.columns.length > limits.columns)
    throw overLimit(`The file has more than ${limits.columns} columns.`, "columns");
  return { source, footer };
}

export function countInPlace(content: Content, path: string): number | null {
  const source = inPlace(content, path);
  try {
    return source && readFooter(source).count;
  } catch (error) {
    // Reading the file reports it.
    if (error instanceof Unreadable) return null;
    throw error;
  }
}
