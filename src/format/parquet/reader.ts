// Reads a Parquet file as records. Its body is its own bytes, so it can be counted and proved without decoding a page.
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { Content } from "../bytes/content.js";
import type { RecordBatch } from "../extract.js";
import { lacksHash } from "../proof/byte-hash.js";
import type { ReadRequest, RecordReader } from "../record-format.js";
import { Unreadable } from "../unreadable.js";
import { createBatcher } from "./batches.js";
import { matchFields } from "./fields.js";
import { openParquet } from "./open.js";
import { piecesOf } from "./rows.js";

export async function openParquetReader(content: Content, request: ReadRequest): Promise<RecordReader> {
  const { extract, opening, limits, described, observed, onBytes } = request;
  const { spec } = extract;
  const unread = content.from(opening.start);
  async function* body(): AsyncGenerator<Buffer> {
    for await (const chunk of unread) {
      onBytes(chunk);
      yield chunk;
    }
  }
  /** The bytes are hashed in step with the rows, which is what shows a load's progress. */
  async function hashUpTo(share = Infinity): Promise<void> {
    for (const chunks = body(); !(await chunks.next()).done && content.progress() <= share;);
  }
  const common = {
    wideTitles: [],
    summed: [],
    skipRest: () => hashUpTo(),
    endsInLineBreak: () => null,
    endsInOpenValue: () => false,
  };

  const file = await openParquet(content, extract.file.path, limits, body()).catch((error: unknown) => {
    if (error instanceof Unreadable) return error;
    throw error;
  });
  if (file instanceof Unreadable) {
    const pieces = { [Symbol.asyncIterator]: () => ({ next: () => Promise.reject(file) }) };
    return { ...common, header: null, problems: [], pieces };
  }

  const { source, footer } = file;
  const { header, fields, problems } = matchFields(footer.columns, extract);
  // A trailer's total stands in for a required hash only in a file that has a trailer.
  const unproved = !lacksHash(extract) && lacksHash({ ...extract, spec: { ...spec, manifest: undefined } });
  const batchesOf = createBatcher(spec, header, described);

  async function* pieces(): AsyncGenerator<Iterable<RecordBatch>> {
    const all = piecesOf(source, footer, fields, header.delimiter, limits);
    content.onClose(() => all.return(null));
    for (const { rows, blocks } of all) {
      const share = (observed.records += rows) / footer.count;
      if (content.progress() < share) await hashUpTo(share);
      else await yieldToEventLoop();
      yield batchesOf(blocks);
    }
    await hashUpTo();
    observed.isClosed = true;
  }

  return { ...common, header, problems: unproved ? [unproved, ...problems] : problems, pieces: pieces() };
}
