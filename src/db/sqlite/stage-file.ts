// SQLite's bulk-load format is a database file. Binding a million rows one value at a time costs more than all
// the rest of a load, so packed rows are laid into the pages of a scratch file, and SQLite copies them from there.
// The layout is that of https://www.sqlite.org/fileformat2.html, section 1.6. Only SQLite writes to real tables.
import { closeSync, openSync, writeFileSync, writeSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { withFixedArrays } from "../../values/fixed-arrays.js";
import {
  bufferOf,
  copyBytes,
  copyWords,
  varintSize,
  viewOf,
  writeVarint,
  type RowBlock,
} from "../../values/packed-rows.js";

const PAGE = 65536;
const ROOT_PAGE = 2;
/** SQLite leaves the page at 1 GiB unused. */
const LOCK_PAGE = 2 ** 30 / PAGE + 1;
const MOST_IN_LEAF = PAGE - 35;
const LEAST_IN_LEAF = Math.floor(((PAGE - 12) * 32) / 255) - 23;
const MOST_CHILDREN = 4000;
const LEAF = { kind: 0x0d, headerSize: 8 };
const INTERIOR = { kind: 0x05, headerSize: 12 };

interface Child {
  page: number;
  lastLine: number;
}

/** Writes a database of one table. Each row's rowid is `loadId * 2^32 + line`. */
export async function writeStageFile(
  path: string,
  createTable: string,
  blocks: AsyncIterable<RowBlock>,
  loadId: number,
) {
  const head = emptyDatabase(createTable);
  const fd = openSync(path, "w");
  try {
    writeFileSync(fd, head);
    const pages = pageFile(fd, head.length / PAGE);
    const tree = treeWriter(pages, rowIdWriter(loadId));
    for await (const block of blocks) tree.add(block);
    tree.finish();
    head.writeUInt32BE(pages.count(), 28);
    pages.put(1, head);
  } finally {
    closeSync(fd);
  }
}

function emptyDatabase(createTable: string): Buffer {
  const db = new Sqlite(":memory:");
  try {
    return db.exec(`pragma page_size = ${PAGE}; ${createTable}`).serialize();
  } finally {
    db.close();
  }
}

function pageFile(fd: number, count: number) {
  return {
    count: () => count,
    reserve: () => (++count === LOCK_PAGE ? ++count : count),
    put(page: number, bytes: Uint8Array) {
      for (let done = 0; done < PAGE;) done += writeSync(fd, bytes, done, PAGE - done, (page - 1) * PAGE + done);
    },
  };
}

/** A rowid's varint: seven bits a byte, but eight in a ninth. Only its last four or five bytes vary with the line. */
function rowIdWriter(loadId: number) {
  const first = BigInt(loadId) << 32n;
  const size = Math.min(9, Math.max(5, Math.ceil(first.toString(2).length / 7)));
  const lastBits = size === 9 ? 8 : 7;
  const base = Uint8Array.from({ length: size }, (_, i) =>
    i === size - 1 ? 0 : Number((first >> BigInt(lastBits + 7 * (size - 2 - i))) & 0x7fn) | 0x80,
  );
  function write(bytes: Uint8Array, at: number, line: number): number {
    let i = size - 1;
    bytes[at + i] = line & ((1 << lastBits) - 1);
    for (line >>>= lastBits; i-- > 0; line >>>= 7) bytes[at + i] = base[i]! | (line & 0x7f);
    return at + size;
  }
  return { size, write };
}

/** A page that is being filled from its end. */
interface OpenPage {
  cells: number;
  top: number;
  lastLine: number;
  /** Where the last cell links to the rest of its record, and where that rest starts. */
  overflow: { linkAt: number; start: number } | null;
}

type RowIds = ReturnType<typeof rowIdWriter>;

const fillerFor = withFixedArrays(2 ** 21, (room) => {
  const [packed, leaf] = [new Uint8Array(room), new Uint8Array(PAGE)];
  const arrays = { packed, leaf, from: viewOf(packed), to: viewOf(leaf) };

  /** Lays a packed row into the leaf, or as much of it as belongs there. Returns false if that does not fit. */
  function addCell(open: OpenPage, offset: number, end: number, line: number, rowId: RowIds): boolean {
    const { leaf, from, to } = arrays;
    const start = offset + 2;
    const tagsSize = from.getUint16(offset, true);
    // A record's header counts the varint that gives its size.
    const lead = varintSize(tagsSize + varintSize(tagsSize + 1));
    const payload = lead + end - start;
    const local = payload <= MOST_IN_LEAF ? payload : localPart(payload);
    const top = open.top - varintSize(payload) - rowId.size - local - (local < payload ? 4 : 0);
    if (top < LEAF.headerSize + 2 * (open.cells + 1)) return false;
    to.setUint16(LEAF.headerSize + 2 * open.cells++, (open.top = top));
    let at = rowId.write(leaf, writeVarint(leaf, top, payload), (open.lastLine = line));
    at = writeVarint(leaf, at, tagsSize + lead);
    // The cell before this one starts where it ends, so nothing may be written past that.
    const inWords = (local - lead) & ~7;
    if (inWords > 0) at = copyWords(from, start, inWords, to, at);
    at = copyBytes(from, start + inWords, start + local - lead, to, at);
    if (local < payload) open.overflow = { linkAt: at, start: start + local - lead };
    return true;
  }

  return { ...arrays, addCell };
});

function treeWriter(pages: ReturnType<typeof pageFile>, rowId: RowIds) {
  const page = new Uint8Array(PAGE);
  const view = viewOf(page);
  const leaves: Child[] = [];
  const open: OpenPage = { cells: 0, top: PAGE, lastLine: 0, overflow: null };

  function flush(kind: number, number: number, bytes = page): Child {
    bytes.fill(0, 0, 8)[0] = kind;
    viewOf(bytes).setUint16(3, open.cells);
    viewOf(bytes).setUint16(5, open.top % PAGE);
    pages.put(number, bytes);
    open.cells = 0;
    open.top = PAGE;
    return { page: number, lastLine: open.lastLine };
  }

  function add({ bytes, offsets, lines }: RowBlock): void {
    const size = offsets[lines.length]!;
    const { packed, leaf, to, addCell } = fillerFor(size);
    bufferOf(bytes).copy(packed, 0, 0, size);
    leaf.set(page);
    for (let row = 0; row < lines.length; row++) {
      while (!addCell(open, offsets[row]!, offsets[row + 1]!, lines[row]!, rowId))
        leaves.push(flush(LEAF.kind, pages.reserve(), leaf));
      if (!open.overflow) continue;
      to.setUint32(open.overflow.linkAt, writeOverflow(bytes.subarray(open.overflow.start, offsets[row + 1])));
      open.overflow = null;
    }
    page.set(leaf);
  }

  function writeOverflow(rest: Uint8Array): number {
    const chained = new Uint8Array(PAGE);
    const first = pages.reserve();
    for (let at = 0, number = first; number !== 0; at += PAGE - 4) {
      const next = at + PAGE - 4 < rest.length ? pages.reserve() : 0;
      viewOf(chained).setUint32(0, next);
      chained.set(rest.subarray(at, at + PAGE - 4), 4);
      pages.put(number, chained);
      number = next;
    }
    return first;
  }

  function writeInterior(children: Child[], number: number): Child {
    for (const child of children.slice(0, -1)) {
      const at = (open.top -= 4 + rowId.size);
      view.setUint16(INTERIOR.headerSize + 2 * open.cells++, at);
      view.setUint32(at, child.page);
      rowId.write(page, at + 4, child.lastLine);
    }
    view.setUint32(8, children.at(-1)!.page);
    return { ...flush(INTERIOR.kind, number), lastLine: children.at(-1)!.lastLine };
  }

  function finish(): void {
    if (leaves.length === 0) return void flush(LEAF.kind, ROOT_PAGE);
    let level = [...leaves, flush(LEAF.kind, pages.reserve())];
    while (level.length > MOST_CHILDREN) {
      // Shared out evenly, since a page with a single child is not allowed.
      const children = level;
      const parents = Math.ceil(children.length / MOST_CHILDREN);
      const cut = (i: number) => Math.floor((i * children.length) / parents);
      level = Array.from({ length: parents }, (_, i) =>
        writeInterior(children.slice(cut(i), cut(i + 1)), pages.reserve()),
      );
    }
    writeInterior(level, ROOT_PAGE);
  }

  return { add, finish };
}

/** How much of a record that is too long for a leaf stays in it. */
function localPart(payload: number): number {
  const fitted = LEAST_IN_LEAF + ((payload - LEAST_IN_LEAF) % (PAGE - 4));
  return fitted <= MOST_IN_LEAF ? fitted : LEAST_IN_LEAF;
}
