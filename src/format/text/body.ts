// The part of a file that a hash covers, as pieces of whole records. Reading and stamping count through this alike.
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import type { IsoDate } from "../../values/column-type.js";
import { type Content, readHead, rejoined } from "../bytes/content.js";
import { type Encoding, encodingOf } from "../bytes/encoding.js";
import { escapingOf } from "../escaped/dialect.js";
import { endsInLineBreak, sheetDelimiter, withoutFinalCtrlZ } from "./fields.js";
import { layoutOf, plainLayout } from "./layout.js";
import { type NameRows, nameRowSkipper } from "./name-rows.js";
import { tokenStream } from "./token-stream.js";
import type { Tokens } from "./tokenizer.js";
import type { Layout } from "./top-rows.js";

export interface BodyOptions {
  encoding: Encoding;
  /** Where the body starts in the content, and on which line. */
  start: number;
  firstLine: number;
  spec: EntitySpec | undefined;
  date: IsoDate;
  limits: Limits;
  /** Lets column names match as loosely as they did when the file loaded. */
  hasLoadedBefore?: boolean;
  /** Sees each byte of the body once, before it is decoded. */
  onBytes?: (bytes: Buffer) => void;
}

export interface Body {
  layout: Layout;
  pieces: AsyncGenerator<Tokens>;
  /** Those that the pieces so far held, and that were made blank. */
  nameRows: NameRows;
  /** Passes what has not been read to `onBytes`. */
  skipRest(): Promise<void>;
  endsInLineBreak(): boolean;
  endsInCtrlZ(): boolean;
}

export async function openBody(content: Content, options: BodyOptions): Promise<Body> {
  const { limits, onBytes } = options;
  // A hash covers a byte-order mark at the start of the body, as where a manifest was put above a file that had one.
  const encoding = await encodingOf(content.head.subarray(options.start), options.encoding.name);
  const spec =
    content.workbook && options.spec
      ? { ...options.spec, delimiter: sheetDelimiter(options.spec), quote: '"', escape: undefined }
      : options.spec;
  const unread = content.from(options.start);
  let tail: Buffer = Buffer.alloc(0);

  async function* bytes(): AsyncGenerator<Buffer> {
    let skip = encoding.mark.length;
    for await (const chunk of unread) {
      onBytes?.(chunk);
      yield chunk.subarray(skip);
      skip = 0;
    }
  }
  async function* text(): AsyncGenerator<Buffer> {
    for await (const chunk of encoding.toUtf8(bytes())) {
      tail = Buffer.concat([tail, chunk.subarray(-2)]).subarray(-2);
      yield chunk;
    }
  }

  const chunks = text();
  const { head, whole } = await readHead(chunks);
  const { firstLine, hasLoadedBefore = false } = options;
  const top = { bytes: head, whole, firstLine, encoding: encoding.name, workbook: content.workbook, hasLoadedBefore };
  const escaping = spec && escapingOf(spec, head);
  const layout = spec ? layoutOf({ ...top, escaping }, spec, options.date, limits) : plainLayout(top, limits);
  const skipper = layout.nameRow && nameRowSkipper(layout.nameRow, layout.dialect, layout.line);

  async function* pieces(): AsyncGenerator<Tokens> {
    for await (const piece of tokenStream(rejoined(head.subarray(layout.start), chunks), {
      dialect: layout.dialect,
      firstLine: layout.line,
      recordBytes: limits.recordBytes,
      keepBack: spec?.manifest?.trailer.length ?? 0,
      linePerRecord: content.workbook,
    })) {
      skipper?.skip(piece);
      yield piece;
    }
  }

  return {
    layout,
    pieces: pieces(),
    nameRows: skipper?.skipped ?? { count: 0, firstLine: null },
    endsInCtrlZ: () => withoutFinalCtrlZ(tail).length < tail.length,
    async skipRest() {
      for await (const chunk of unread) onBytes?.(chunk);
    },
    endsInLineBreak() {
      if (withoutFinalCtrlZ(tail).length > 0) return endsInLineBreak(tail);
      const { lf, cr } = options.encoding;
      const before = content.head.subarray(0, options.start).subarray(-lf.length);
      return before.equals(lf) || before.equals(cr);
    },
  };
}
