// A row group's cells, a column at a time and a page at a time, so that its number of rows takes no memory.
import { closeSync, writeFileSync } from "node:fs";
import { openTemporary } from "../../system/temporary-file.js";
import { copyWords, viewOf } from "../../values/packed-rows.js";
import { thresholds } from "../../values/thresholds.js";
import { sizeText } from "../unreadable.js";
import type { ParquetColumn } from "./columns.js";
import { type Dictionary, dictionaryOf, memoryFor, valuesOf, type WriteNext } from "./encodings.js";
import { columnInWords, damaged, tooLarge } from "./faults.js";
import type { RowGroup } from "./footer.js";
import { pagesOf, unpackPage } from "./pages.js";
import { Runs } from "./runs.js";
import { type Source, sourceOf } from "./source.js";
import type { Spell } from "./spell.js";
import type { TextSink } from "./text-sink.js";

/** For one column's dictionary and its largest page. */
const MOST_PAGE_BYTES = 256 * 2 ** 20;
const SPILLED_BLOCK_BYTES = 2 ** 15;

export interface Field {
  column: ParquetColumn;
  /** Null for a column that is not read. Its cells are empty. */
  spell: Spell | null;
}

export interface GroupCells {
  /** For each field, the writer of its next cell. */
  cells: WriteNext[];
  close(): void;
}

function chunkCells(source: Source, group: RowGroup, column: ParquetColumn, spell: Spell): WriteNext {
  const chunk = group.chunkOf(column);
  const pages = pagesOf(source, column, chunk, group.rows);
  let dictionary: Dictionary | null = null;
  let isPresent: Runs | null = null;
  let writeValue: WriteNext | null = null;
  let left = 0;

  function nextPage(): void {
    // The last page may be freed while the next is unpacked.
    isPresent = writeValue = null;
    const page = pages.next().value!;
    const { levels, values } = unpackPage(source, column, chunk, page);
    if (page.isDictionary) return void (dictionary = dictionaryOf(values, page.count, column, spell));
    isPresent = levels && new Runs(levels, 1);
    writeValue = valuesOf(values, page, column, spell, dictionary);
    left = page.count;
  }

  return (sink) => {
    while (left === 0) nextPage();
    left--;
    if (isPresent === null || isPresent.next() !== 0) writeValue!(sink);
  };
}

function memoryNeeded(source: Source, group: RowGroup, column: ParquetColumn): number {
  let [dictionary, largest] = [0, 0];
  for (const page of pagesOf(source, column, group.chunkOf(column), group.rows)) {
    if (page.isDictionary) dictionary = Math.max(dictionary, memoryFor(page));
    else largest = Math.max(largest, memoryFor(page));
  }
  if (dictionary + largest <= MOST_PAGE_BYTES) return dictionary + largest;
  throw tooLarge(
    `a page of ${columnInWords(column.name)}`,
    sizeText(MOST_PAGE_BYTES),
    "in smaller pages or row groups",
  );
}

/** Writes a column's every cell to a file, each after its length, and gives the writer that copies them back. */
function spill(writeNext: WriteNext, rows: number, sink: TextSink, onBytes: (size: number) => void) {
  const fd = openTemporary();
  const sizes: number[] = [];
  try {
    for (let row = 0; row < rows;) {
      for (sink.at = 0; row < rows && sink.at < SPILLED_BLOCK_BYTES; row++) {
        sink.reserve();
        const start = (sink.at += 4);
        writeNext(sink);
        sink.view.setUint32(start - 4, sink.at - start, true);
      }
      onBytes(sink.at);
      // With bytes to spare, for `copyWords`.
      sink.ascii("        ");
      writeFileSync(fd, sink.bytes.subarray(0, sink.at));
      sizes.push(sink.at);
    }
  } catch (error) {
    closeSync(fd);
    throw error;
  }
  const file = sourceOf(fd);
  let block = viewOf(Buffer.alloc(8));
  let [index, position, at] = [0, 0, 0];
  const copyNext: WriteNext = (to) => {
    if (at + 8 === block.byteLength) {
      [block, at] = [viewOf(file.read(position, sizes[index]!)), 0];
      position += sizes[index++]!;
    }
    const size = block.getUint32(at, true);
    to.reserve(size);
    to.at = copyWords(block, at + 4, size, to.view, to.at);
    at += 4 + size;
  };
  return { copyNext, close: file.close };
}

/**
 * A row takes a page of every column. Where those would not fit in memory together, the columns with the largest are
 * first written out as text, one after another. `checkSize` hears how much that has come to.
 */
export function openRowGroup(
  source: Source,
  group: RowGroup,
  fields: Field[],
  sink: TextSink,
  checkSize: (bytes: number) => void,
): GroupCells {
  const cells = fields.map((): WriteNext => () => {});
  const spilled: { close(): void }[] = [];
  const close = () => spilled.forEach((each) => each.close());
  function inColumn<Result>({ name }: ParquetColumn, work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      close();
      throw damaged(columnInWords(name), error);
    }
  }

  const read = fields.flatMap(({ column, spell }, at) =>
    spell ? { column, spell, at, needs: inColumn(column, () => memoryNeeded(source, group, column)) } : [],
  );
  let needed = read.reduce((sum, { needs }) => sum + needs, 0);
  let written = 0;
  for (const { column, spell, at, needs } of read.sort((a, b) => b.needs - a.needs)) {
    cells[at] = chunkCells(source, group, column, spell);
    if (needed <= thresholds.parquetPageBytes) continue;
    const file = inColumn(column, () => spill(cells[at]!, group.rows, sink, (size) => checkSize((written += size))));
    spilled.push(file);
    cells[at] = file.copyNext;
    needed -= needs;
  }
  return { cells, close };
}
