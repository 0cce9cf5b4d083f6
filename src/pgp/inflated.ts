import { pipeline, Readable } from "node:stream";
import { createInflate, createInflateRaw } from "node:zlib";
import { PgpRefusal } from "./refusal.js";

/** The numbers of ZIP and ZLIB among PGP's kinds of compression. */
export const DEFLATED = [1, 2];

const CHUNK_BYTES = 2 ** 18;
/** Old programs pad compressed data a little. More than this after its end may be a second message. */
const MOST_PADDING = 8;

/** Unpacks only as fast as it is read. */
export async function* inflated(packed: AsyncIterable<Uint8Array>, algorithm: number): AsyncGenerator<Buffer> {
  const inflate = (algorithm === DEFLATED[0] ? createInflateRaw : createInflate)({ chunkSize: CHUNK_BYTES });
  const iterator = packed[Symbol.asyncIterator]();
  let given = 0;
  let last: Promise<IteratorResult<Uint8Array>> | undefined;
  const next = () => (last = iterator.next().then((result) => ((given += result.value?.length ?? 0), result)));
  // Without `return`, the source stays open when the compressed data ends before it does.
  const source = Readable.from({ [Symbol.asyncIterator]: () => ({ next }) }, { objectMode: false });
  yield* pipeline(source, inflate, () => {}) as AsyncIterable<Buffer>;
  for (let result = await last; ; result = await next()) {
    if (given - inflate.bytesWritten > MOST_PADDING) throw new PgpRefusal("damaged");
    if (result?.done) return;
  }
}
