// Reads one sheet of an Excel workbook as a stream: once for its outline, and then for its text.
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import type { Zip } from "../bytes/zip.js";
import { findBook, readBook } from "./book.js";
import { cellReader } from "./cell-text.js";
import { readNumberKinds } from "./number-formats.js";
import { outlineOf } from "./outline.js";
import { type Parts, partsOf } from "./parts.js";
import { openSharedStrings } from "./shared-strings.js";
import { sheetRows } from "./sheet-rows.js";
import { sheetWriter } from "./sheet-text.js";

const CHUNK_CHARACTERS = 2 ** 16;

interface SheetOptions {
  spec: EntitySpec | undefined;
  limits: Limits;
  /** Lays the text out by the top of the sheet alone. That is enough to find a manifest, but not to read records. */
  topOnly: boolean;
  onProgress(fraction: number): void;
}

async function* sheetText(parts: Parts, path: string, options: SheetOptions): AsyncGenerator<Buffer> {
  const { spec, limits, topOnly } = options;
  const { sheet, styles, strings: stringsPart, date1904 } = await readBook(parts, path, spec);
  const kinds = await readNumberKinds(styles);
  const strings = openSharedStrings(stringsPart);
  let text = "";
  try {
    const outline = await outlineOf(sheet, strings, { trailers: spec?.manifest?.trailer.length ?? 0, topOnly });
    const lineOf = sheetWriter(outline, cellReader(strings, kinds, date1904), spec, limits);
    for await (const { rows, read } of sheetRows(sheet, strings)) {
      options.onProgress(read / sheet.size);
      for (const row of rows) {
        if ((text += lineOf(row)).length < CHUNK_CHARACTERS) continue;
        yield Buffer.from(text);
        text = "";
      }
    }
    // The strings' checksum is only checked at their end.
    if (!topOnly) await strings.load(Infinity);
    yield Buffer.from(text);
  } catch (error) {
    // What came before a fault may still name the file's feed.
    yield Buffer.from(text);
    throw error;
  } finally {
    await strings.close();
  }
}

/** The spec's sheet, else the first visible one, as delimited UTF-8. Null if the zip is not a workbook. */
export async function openSheet(zip: Zip, options: SheetOptions): Promise<AsyncGenerator<Buffer> | null> {
  const parts = partsOf(zip, options.limits);
  const path = await findBook(parts);
  return path === null ? null : sheetText(parts, path, options);
}
