// The layout and pieces of a body whose spec says, under `records`, which lines are its rows.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { UTF8, linesOf } from "../bytes/encoding.js";
import type { Line } from "../proof/stated-lines.js";
import { Unreadable } from "../unreadable.js";
import { endOf, isBlank, startOf } from "./fields.js";
import { type LineFilter, lineFilter } from "./line-filter.js";
import { type LineKind, lineSorter } from "./line-kinds.js";
import type { StreamOptions } from "./token-stream.js";
import { type Tokens, tokenize } from "./tokenizer.js";
import type { Layout, Top } from "./top-rows.js";

export interface Filtering {
  spec: EntitySpec;
  takenByOthers: string[];
  /** The header, which lies above the top. */
  headerLines: Line[];
  /** The layout of the entity's own fields, if the body started so. */
  layoutOf(top: Top, delimiter?: string): Layout;
  /** The body from where the layout says, without repeats of its column names. */
  piecesOf(layout: Layout, options: Partial<StreamOptions>): AsyncGenerator<Tokens>;
}

const SPACE = 0x20;

/** Null if no line is left. Each line keeps its place. */
function withOnly(top: Top, isKept: (text: string) => boolean): Top | null {
  const bytes = Buffer.from(top.bytes);
  let kept = false;
  for (const { start, end } of linesOf(bytes, UTF8)) {
    if (start < end && isKept(bytes.toString("utf8", start, end))) kept = true;
    else bytes.fill(SPACE, start, end);
  }
  return kept ? { ...top, bytes } : null;
}

/** The names may be on a line that is otherwise skipped, as in `#code,name`. */
function firstLayout(top: Top, { spec, layoutOf }: Filtering, kindOf: (text: string) => LineKind): Layout {
  const rows = spec.header ? null : withOnly(top, (text) => kindOf(text).kind === "row");
  const layout = layoutOf(rows ?? withOnly(top, (text) => kindOf(text).kind !== "skipped") ?? top);
  const unfiltered = layout.problems.length > 0 ? layoutOf(top) : layout;
  const found = unfiltered.problems.length === 0 ? unfiltered : layout;
  // With `take`, no title has to be judged by its look.
  const wideTitles = found.wideTitles?.filter(({ text }) => !spec.records!.take && kindOf(text).kind === "row");
  return { ...found, wideTitles };
}

/** A group line may lie above the column names. */
function filterTitles(top: Top, layout: Layout, filter: LineFilter): void {
  for (const { number, start, end } of linesOf(top.bytes.subarray(0, layout.start), UTF8)) {
    const line = top.firstLine + number - 1;
    if (line >= (layout.header?.line ?? 0)) return;
    filter.filter(tokenize(top.bytes.subarray(start, end), layout.dialect, line, true, 1), "title");
  }
}

/** Reads on to the first piece that has a row. A fault on the way is thrown when the pieces reach it. */
async function toFirstRow(pieces: AsyncGenerator<Tokens>, delimiter: number) {
  let [piece, row, fault]: [Tokens?, Buffer?, unknown?] = [];
  try {
    while (!row && !piece?.last) {
      const next: Tokens = (piece = (await pieces.next()).value);
      const record = next.lines.findIndex((_, at) => at < next.count && !isBlank(next, at, delimiter));
      if (record >= 0) row = Buffer.from(next.bytes.subarray(startOf(next, record), endOf(next, record)));
    }
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    fault = error;
  }
  async function* all(): AsyncGenerator<Tokens> {
    if (fault) throw fault;
    yield piece!;
    yield* pieces;
  }
  return { row, pieces: all() };
}

export async function filteredBody(top: Top, filtering: Filtering) {
  const { spec, takenByOthers, layoutOf, piecesOf } = filtering;
  const kindOf = lineSorter(spec);
  const layout = firstLayout(top, filtering, kindOf);
  const filter = lineFilter({ spec, dialect: layout.dialect, takenByOthers, hasLoadedBefore: top.hasLoadedBefore });
  for (const { line, text } of filtering.headerLines)
    filter.filter(tokenize(Buffer.from(text), layout.dialect, line, true, 1), "header");
  filterTitles(top, layout, filter);

  async function* pieces(): AsyncGenerator<Tokens> {
    const isComment = (text: string) => kindOf(text).kind === "skipped";
    for await (const piece of piecesOf(layout, { keepFrom: filter.keepFrom, isComment })) {
      filter.filter(piece);
      yield piece;
    }
  }
  if (spec.header || layout.fixedWidth) return { layout, filter, pieces: pieces() };

  // Without names, the first row shows how many fields there are, and it may lie far below the lines of other entities.
  const { row, pieces: fromRow } = await toFirstRow(pieces(), layout.dialect.delimiter);
  const { header, paddedWidth } = row ? layoutOf({ ...top, bytes: row }, layout.header!.delimiter) : layout;
  return { layout: { ...layout, header, paddedWidth }, filter, pieces: fromRow };
}
