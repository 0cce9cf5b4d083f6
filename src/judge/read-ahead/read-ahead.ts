// In a backlog or a replay, a thread reads the next file while this one is judged and written. Hashing a file and
// splitting it into fields is half the cost of a day with few changes, and needs nothing from the day before.
import { availableParallelism } from "node:os";
import { isDeepStrictEqual } from "node:util";
import { openDelivery, type DeliveryRecords } from "../../format/delivery/records.js";
import type { Extract, ExtractFile, ReadSettings } from "../../format/extract.js";
import { borrowThread } from "../../system/threads.js";
import type { Arena } from "../../values/arena.js";
import { thresholds } from "../../values/thresholds.js";
import { signatureOf, type readWhole, type WholeFile } from "./read-whole.js";

export interface NextFile {
  entity: string;
  file: ExtractFile;
}

export interface ReadAhead {
  /** Says which file will follow the one that is opened next. A wrong guess only wastes the reading. */
  expect(next: NextFile | null): void;
  /** Gives just what `openDelivery` would. */
  open: typeof openDelivery;
}

/** A larger file is shared among threads as it is read. Its records take more room than its bytes. */
const MOST_FILE_BYTES = 16 * 2 ** 20;
const ARENA_BYTES = 2 * MOST_FILE_BYTES;

export function readAhead(): ReadAhead {
  /** How each entity's last file was read. Its next will most likely be read in the same way. */
  const lastRead = new Map<string, Extract>();
  const spareBuffers: ArrayBufferLike[] = [];
  let expected: NextFile | null = null;
  let ahead: { path: string; arena: Arena; read: Promise<WholeFile | null> } | null = null;
  let isReading = false;

  function start({ entity, file }: NextFile, { limits }: ReadSettings): void {
    const like = lastRead.get(entity);
    if (isReading || !like || like.spec.signedBy !== undefined) return;
    const { calls, giveBack } = borrowThread<{ readWhole: typeof readWhole }>();
    const arena = { buffer: spareBuffers.pop() ?? new SharedArrayBuffer(ARENA_BYTES), used: 0 };
    isReading = true;
    // Whatever fails there fails again when the file is opened here, and is reported for the right file.
    const read = calls.readWhole(file, like, limits, arena).catch(() => null);
    ahead = { path: file.path, arena, read: read.finally(() => ((isReading = false), giveBack())) };
  }

  async function open(extract: Extract, settings: ReadSettings): Promise<DeliveryRecords> {
    const [next, taken] = [expected, ahead?.path === extract.file.path ? ahead : null];
    expected = null;
    if (taken) ahead = null;
    lastRead.set(extract.spec.entity, extract);
    const whole = await taken?.read;
    if (next) start(next, settings);
    if (!taken) return openDelivery(extract, settings);

    const release = () => void spareBuffers.push(taken.arena.buffer);
    const isSame = whole && isDeepStrictEqual(whole.extract, extract) && whole.signature === signatureOf(taken.path);
    return isSame ? recordsOf(whole, release) : (release(), openDelivery(extract, settings));
  }

  return { expect: (next) => void (expected = next), open };
}

export function isWorthReadingAhead(fileBytes: number): boolean {
  return fileBytes >= thresholds.readAheadBytes && fileBytes <= MOST_FILE_BYTES && availableParallelism() > 1;
}

function recordsOf({ header, member, parts, batches, ending }: WholeFile, release: () => void): DeliveryRecords {
  let given = 0;
  let isClosed = false;
  async function* inOrder() {
    while (given < batches.length) yield batches[given++]!;
  }
  return {
    ...{ header, member, parts },
    batches: inOrder(),
    finish: async () => ending,
    progress: () => given / Math.max(1, batches.length),
    async close() {
      if (!isClosed) release();
      isClosed = true;
    },
  };
}
