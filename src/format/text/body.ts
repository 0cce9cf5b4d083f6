// The part of a file that a hash covers, as pieces of whole records. Reading and stamping count through this alike.
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import type { IsoDate } from "../../values/column-type.js";
import type { Problem } from "../../values/problem.js";
import { type Content, readHead, rejoined } from "../bytes/content.js";
import { type Encoding, encodingOf } from "../bytes/encoding.js";
import { escapingOf } from "../escaped/dialect.js";
import { bodyReading } from "../mainframe/opening.js";
import { type HeaderLines, readHeaderLines } from "../proof/header-lines.js";
import type { Stated } from "../proof/stated-lines.js";
import { cutTrailers } from "../proof/trailers.js";
import { endsInLineBreak, sheetDelimiter, withoutFinalCtrlZ } from "./fields.js";
import { filteredBody } from "./filtered-body.js";
import { isFixedWidth } from "./fixed-width.js";
import { groupColumns, withoutGroups } from "./groups.js";
import { exportLayout, plainLayout, senderLayout } from "./layout.js";
import type { LineFilter } from "./line-filter.js";
import { hasLineKinds } from "./line-kinds.js";
import { type NameRows, nameRowSkipper } from "./name-rows.js";
import { type StreamOptions, tokenStream } from "./token-stream.js";
import type { Tokens } from "./tokenizer.js";
import type { Layout, Top } from "./top-rows.js";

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
  isCopy?: boolean;
  takenByOthers?: string[];
  /** Asked where the top of the body does not show whether `records` applies to it. */
  isExport?(): Promise<boolean>;
  /** Sees each byte of the body once, before it is decoded. */
  onBytes?: (bytes: Buffer) => void;
}

export interface Body {
  /** Where lines are filtered, it is that of the rows' own fields, without the columns of groups. */
  layout: Layout;
  /** Null where the spec has no header, or the file is an export. */
  headerLines: HeaderLines | Problem | null;
  /** Set where `records` applies. The pieces have been through it. */
  filter: LineFilter | null;
  /** Takes the trailers off the last piece. The problem says that they are not there. */
  cutTrailers(piece: Tokens): Stated | Problem;
  pieces: AsyncGenerator<Tokens>;
  /** Those that the pieces so far held, and that were made blank. */
  nameRows: NameRows;
  /** Passes what has not been read to `onBytes`. */
  skipRest(): Promise<void>;
  endsInLineBreak(): boolean;
  endsInCtrlZ(): boolean;
}

/** Decodes the top of a body. `chunks` is the rest of it, and `unread` the bytes that those have yet to take. */
export async function openTop(content: Content, options: Omit<BodyOptions, "date" | "limits">) {
  const { onBytes } = options;
  // A hash covers a byte-order mark at the start of the body, as where a manifest was put above a file that had one.
  const marked = await encodingOf(content.head.subarray(options.start), options.encoding.name);
  const { encoding, ...place } = bodyReading(content, marked, options);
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
  const { hasLoadedBefore = false } = options;
  const top = { bytes: head, whole, ...place, encoding: encoding.name, workbook: content.workbook, hasLoadedBefore };
  return { top, chunks, unread, tail: () => tail };
}

/** The layout of a body that is the entity's own export, which has no header and no line but its rows. */
async function ifExported(top: Top, spec: EntitySpec, options: BodyOptions): Promise<Layout | null> {
  const { date, limits } = options;
  const hasSameNames = spec.header && (!isFixedWidth(spec) || top.workbook) && groupColumns(spec).length === 0;
  if (hasSameNames && !hasLineKinds(spec) && !spec.manifest?.header) return null;
  const named = exportLayout(top, spec, date, limits);
  if (!hasLineKinds(spec) || (named && !hasSameNames)) return named;
  const isAlike = named !== null || (top.firstLine > 1 && spec.columns.length === 1);
  return isAlike && (await options.isExport?.()) ? (named ?? senderLayout(top, spec, date, limits)) : null;
}

export async function openBody(content: Content, options: BodyOptions): Promise<Body> {
  const { date, limits, onBytes, takenByOthers = [] } = options;
  const spec =
    content.workbook && options.spec
      ? { ...options.spec, delimiter: sheetDelimiter(options.spec), quote: '"', escape: undefined }
      : options.spec;
  const { top: decoded, chunks, unread, tail } = await openTop(content, options);
  const whole = { ...decoded, isCopy: options.isCopy, escaping: spec && escapingOf(spec, decoded.bytes) };
  const exported = spec ? await ifExported(whole, spec, options) : null;
  const headerLines = spec?.manifest?.header && !exported ? readHeaderLines(whole, spec) : null;
  const header = headerLines && "below" in headerLines ? headerLines : null;
  const top = header?.below ?? whole;
  const nameRows: NameRows = { count: 0, firstLine: null };

  async function* piecesOf(layout: Layout, more?: Partial<StreamOptions>): AsyncGenerator<Tokens> {
    const skipper = layout.nameRow && nameRowSkipper(layout.nameRow, layout.dialect, layout.line);
    for await (const piece of tokenStream(rejoined(top.bytes.subarray(layout.start), chunks), {
      dialect: layout.dialect,
      firstLine: layout.line,
      recordBytes: limits.recordBytes,
      keepBack: spec?.manifest?.trailer.length ?? 0,
      linePerRecord: content.workbook,
      ...more,
    })) {
      skipper?.skip(piece);
      Object.assign(nameRows, skipper?.skipped);
      yield piece;
    }
  }

  const unfiltered = (layout: Layout) => ({ layout, filter: null, pieces: piecesOf(layout) });
  const { layout, filter, pieces } =
    !spec || exported || !hasLineKinds(spec)
      ? unfiltered(exported ?? (spec ? senderLayout(top, spec, date, limits) : plainLayout(top, limits)))
      : await filteredBody(top, {
          spec,
          takenByOthers,
          headerLines: header?.lines ?? [],
          layoutOf: (rows, delimiter = spec.delimiter) =>
            senderLayout(rows, { ...withoutGroups(spec), delimiter }, date, limits),
          piecesOf,
        });

  return {
    layout,
    headerLines,
    filter,
    cutTrailers: filter?.cutTrailers ?? ((piece) => cutTrailers(piece, spec!, layout.dialect.delimiter)),
    pieces,
    nameRows,
    endsInCtrlZ: () => withoutFinalCtrlZ(tail()).length < tail().length,
    async skipRest() {
      for await (const chunk of unread) onBytes?.(chunk);
    },
    endsInLineBreak() {
      if (withoutFinalCtrlZ(tail()).length > 0) return endsInLineBreak(tail());
      const { lf, cr } = options.encoding;
      const before = content.head.subarray(0, options.start).subarray(-lf.length);
      return before.equals(lf) || before.equals(cr);
    },
  };
}
