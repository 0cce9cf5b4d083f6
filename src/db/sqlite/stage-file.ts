// SQLite's bulk-load format is a database file. Binding a million rows one value at a time costs more than all
// the rest of a load, so packed rows are laid into the pages of a scratch file, and SQLite copies them from there.
// The layout is that of https://www.sqlite.org/fileformat2.html, section 1.6. Only SQLite writes to real tables.
import { closeSync, openSync, writeFileSync, writeSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { copyBytes, varintSize, viewOf, writeVarint, type RowBlock } from "../../values/packed-rows.js";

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

function treeWriter(pages: ReturnType<typeof pageFile>, rowId: ReturnType<typeof rowIdWriter>) {
  const page = new Uint8Array(PAGE);
  const view = viewOf(page);
  const leaves: Child[] = [];
  let cells = 0;
  let top = PAGE;
  let lastLine = 0;
  /** Where the last cell links to the rest of its record, and where that rest starts. */
  let overflow: { linkAt: number; start: number } | null = null;

  /** Makes room for a cell at the page's end, and returns where. */
  function placeCell(headerSize: number, size: number): number {
    top -= size;
    view.setUint16(headerSize + 2 * cells++, top);
    return top;
  }

  function flush(kind: number, number: number): number {
    page.fill(0, 0, 8)[0] = kind;
    view.setUint16(3, cells);
    view.setUint16(5, top % PAGE);
    pages.put(number, page);
    cells = 0;
    top = PAGE;
    return number;
  }

  /** The hot loop, kept apart from the writing of pages. Returns the first row that it has not laid in whole. */
  function fillLeaf(from: DataView, offsets: Int32Array, lines: Int32Array, row: number): number {
    for (; row < lines.length; row++) {
      const start = offsets[row]! + 2;
      const tagsSize = from.getUint16(start - 2, true);
      // A record's header counts the varint that gives its size.
      const lead = varintSize(tagsSize + varintSize(tagsSize + 1));
      const payload = lead + offsets[row + 1]! - start;
      const local = payload <= MOST_IN_LEAF ? payload : localPart(payload);
      const size = varintSize(payload) + rowId.size + local + (local < payload ? 4 : 0);
      if (top - size < LEAF.headerSize + 2 * (cells + 1)) break;
      lastLine = lines[row]!;
      let at = writeVarint(page, placeCell(LEAF.headerSize, size), payload);
      at = writeVarint(page, rowId.write(page, at, lastLine), tagsSize + lead);
      at = copyBytes(from, start, start + local - lead, view, at);
      if (local === payload) continue;
      overflow = { linkAt: at, start: start + local - lead };
      break;
    }
    return row;
  }

  function add({ bytes, offsets, lines }: RowBlock): void {
    const from = viewOf(bytes);
    for (let row = 0; (row = fillLeaf(from, offsets, lines, row)) < lines.length; overflow = null) {
      if (overflow) view.setUint32(overflow.linkAt, writeOverflow(bytes.subarray(overflow.start, offsets[++row])));
      else leaves.push({ page: flush(LEAF.kind, pages.reserve()), lastLine });
    }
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
      const at = placeCell(INTERIOR.headerSize, 4 + rowId.size);
      view.setUint32(at, child.page);
      rowId.write(page, at + 4, child.lastLine);
    }
    view.setUint32(8, children.at(-1)!.page);
    return { page: flush(INTERIOR.kind, number), lastLine: children.at(-1)!.lastLine };
  }

  function finish(): void {
    if (leaves.length === 0) return void flush(LEAF.kind, ROOT_PAGE);
    let level = [...leaves, { page: flush(LEAF.kind, pages.reserve()), lastLine }];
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
