// The table of texts that cells refer to by number. It is read only as far as the cells so far have needed.
import { damagedWorkbook } from "../unreadable.js";
import { createSpillBuffer } from "./spill-buffer.js";
import { MOST_TEXT, type Part, type XmlListener, decodeEscapes, parseInSteps } from "./xml.js";

const TEXT_MEMORY_BYTES = 32 * 2 ** 20;
const OFFSET_MEMORY_BYTES = 8 * 2 ** 20;
const OFFSET_BYTES = 6;
/** Texts are numbered as they first appear, so those that most cells share have low numbers. */
const MOST_REMEMBERED = 2 ** 18;
const LONGEST_REMEMBERED = 40;

export interface SharedStrings {
  /** Reads on until the table has this many, or ends. */
  load(count: number): Promise<void>;
  count(): number;
  isEmpty(index: number): boolean;
  get(index: number): string;
  close(): Promise<void>;
}

/** Gathers a text from its runs, shared or within a cell, less its phonetic guide. */
export function richText(): Required<XmlListener> & { take(): string } {
  let gathered = "";
  let inText = false;
  let inGuide = false;
  function mark(name: string, isOpen: boolean): void {
    if (name === "t") inText = isOpen;
    else if (name === "rPh") inGuide = isOpen;
  }
  return {
    open: (name) => mark(name, true),
    close: (name) => mark(name, false),
    text(text) {
      if (inText && !inGuide) gathered += text;
      if (gathered.length > MOST_TEXT) throw damagedWorkbook("a cell's text is too long");
    },
    take() {
      const text = decodeEscapes(gathered).trim();
      gathered = "";
      return text;
    },
  };
}

export function openSharedStrings(part: Part | undefined): SharedStrings {
  const texts = createSpillBuffer(TEXT_MEMORY_BYTES);
  // Text n lies between offsets n and n + 1.
  const offsets = createSpillBuffer(OFFSET_MEMORY_BYTES);
  offsets.append(Buffer.alloc(OFFSET_BYTES));
  let count = 0;
  let size = 0;
  const remembered = new Array<string | undefined>(MOST_REMEMBERED);

  const parsed: string[] = [];
  const rich = richText();
  const steps =
    part &&
    parseInSteps(part, { ...rich, close: (name) => (name === "si" ? parsed.push(rich.take()) : rich.close(name)) });

  function store(batch: string[]): void {
    const ends = Buffer.allocUnsafe(batch.length * OFFSET_BYTES);
    // UTF-8 takes up to three bytes for each of a string's units.
    const bytes = Buffer.allocUnsafe(3 * batch.reduce((sum, text) => sum + text.length, 0));
    let filled = 0;
    batch.forEach((text, at) => {
      filled += bytes.write(text, filled);
      ends.writeUIntLE(size + filled, at * OFFSET_BYTES, OFFSET_BYTES);
    });
    texts.append(bytes.subarray(0, filled));
    offsets.append(ends);
    size += filled;
    count += batch.length;
  }

  function boundsOf(index: number): [number, number] {
    const pair = offsets.read(index * OFFSET_BYTES, (index + 2) * OFFSET_BYTES);
    return [pair.readUIntLE(0, OFFSET_BYTES), pair.readUIntLE(OFFSET_BYTES, OFFSET_BYTES)];
  }

  return {
    async load(wanted) {
      while (count < wanted && steps && !(await steps.next()).done) store(parsed.splice(0));
    },
    count: () => count,
    isEmpty(index) {
      const [start, end] = boundsOf(index);
      return start === end;
    },
    get(index) {
      const known = index < remembered.length ? remembered[index] : undefined;
      if (known !== undefined) return known;
      const text = texts.read(...boundsOf(index)).toString();
      if (index < remembered.length && text.length <= LONGEST_REMEMBERED) remembered[index] = text;
      return text;
    },
    async close() {
      texts.close();
      offsets.close();
      await steps?.return(null);
    },
  };
}
