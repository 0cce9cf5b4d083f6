// Turns every line that is not one of an entity's rows into a blank one, which nothing counts or reads.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { placeholdersIn } from "../../spec/line-pattern.js";
import { type Problem, problem } from "../../values/problem.js";
import { badEscapeMessage, quoteAdvice } from "../escaped/advice.js";
import { fieldCutter } from "../mainframe/fields.js";
import type { Line, Stated, StatedCount } from "../proof/stated-lines.js";
import { encodingAdvice } from "../unreadable.js";
import { strayQuoteMessage, textFlaw } from "./batcher.js";
import { detailsOf, endOf, isBlank, startOf, tokenText } from "./fields.js";
import { cutFault } from "./fixed-width.js";
import { type GroupState, groupColumns, groupField } from "./groups.js";
import { lastLines } from "./last-lines.js";
import { type LineKind, closenessTo, lineMatcher, lineSorter, unquoted } from "./line-kinds.js";
import type { Dialect, Tokens } from "./tokenizer.js";

export interface FilterOptions {
  spec: EntitySpec;
  dialect: Dialect;
  /** The `take` patterns of the other specs that share the file. */
  takenByOthers: string[];
  /** A replay does not know those specs, so it passes over every line that is not its own. */
  hasLoadedBefore: boolean;
}

export interface LineFilter {
  /** The first record that must wait for the next piece, since it may turn out to be a trailer. */
  keepFrom(piece: Tokens): number | undefined;
  /** Takes the pieces in order. A header line or a title is only looked at, since it may start a group. */
  filter(piece: Tokens, above?: "header" | "title"): void;
  /** Those of the piece that was filtered last. */
  groups(): GroupState[];
  /** For the last piece, once it is filtered. */
  cutTrailers(piece: Tokens): Stated | Problem;
  /** What a stated count comes to in this entity's rows, where the file has `rows` of them. */
  rowsIn(stated: StatedCount, rows: number): number;
  /** Faults of the whole file: no allowance for rejects covers them, since a replay could not find them again. */
  problems(): Problem[];
}

const SPACE = 0x20;
const MOST_LISTED = 20;

export function lineFilter({ spec, dialect, takenByOthers, hasLoadedBefore }: FilterOptions): LineFilter {
  const kindOf = lineSorter(spec);
  const toOthers = closenessTo(takenByOthers);
  const isOthers = (text: string) =>
    takenByOthers.length > 0 && (toOthers(text) >= 0 || toOthers(unquoted(text, spec)) >= 0);
  const last = lastLines(spec);
  const columns = groupColumns(spec);
  const cutters = spec.recordLength ? columns.map((column) => fieldCutter(column, spec.encoding)) : [];
  const counted = new Map(
    placeholdersIn(spec, "count").flatMap(({ alsoLines }) =>
      alsoLines.map((pattern) => [pattern, { fits: lineMatcher(pattern), lines: 0 }]),
    ),
  );
  const unmet = new Set(columns.map(({ group }) => group!.name));
  let states: GroupState[] = [{ from: 0, lines: {}, fields: columns.map(() => Buffer.alloc(0)) }];
  let found: Problem[] = [];
  let otherLines = 0;

  function refuse({ line, text }: Line, cause: string, message: string, code: Problem["code"] = "row-shape"): void {
    if (found.length === MOST_LISTED) return;
    found.push(problem(code, message, { line, cause, record: detailsOf(text, []).record }));
  }

  function count(text: string, kind: LineKind["kind"], step: number): void {
    if (kind === "row") return;
    if (hasLoadedBefore || isOthers(text)) otherLines += step;
    for (const each of counted.values()) if (each.fits(text)) each.lines += step;
  }

  function startGroups(piece: Tokens, record: number, line: Line, names: string[]): void {
    const before = states.at(-1)!;
    const fields = columns.map((column, at) =>
      names.includes(column.group!.name)
        ? (cutters[at]?.(line.text) ?? groupField(piece, record, column))
        : before.fields[at]!,
    );
    if (textFlaw(piece.bytes.subarray(startOf(piece, record), endOf(piece, record))) || fields.some(textFlaw)) {
      const message = `The ${names[0]} line has a NUL, or bytes that its encoding does not allow. ${encodingAdvice(spec)}`;
      refuse(line, "bad bytes", message, "encoding");
    }
    const placed = columns.filter(({ group, position }) => position && names.includes(group!.name));
    const cut = placed.length > 0 && cutFault(line.text, placed, "");
    if (cut) refuse(line, "wrong length", cut);
    const badEscape = piece.plain?.badEscapes.get(record);
    if (badEscape) refuse(line, "bad escape", badEscapeMessage(piece.bytes, badEscape, spec));
    const lines = { ...before.lines, ...Object.fromEntries(names.map((name) => [name, line])) };
    states.push({ from: line.line, lines, fields });
    for (const name of names) unmet.delete(name);
  }

  function checkRow(line: Line, isTitle: boolean): void {
    if (isTitle && spec.records!.take) {
      const message = `This line fits "records.take", but lies above the column names, so it would not load. Have the names put first.`;
      refuse(line, "record above the column names", message);
    }
    for (const name of isTitle ? [] : unmet) {
      const message = `No ${name} line, "${spec.records!.groups![name]}", lies above this row to give its columns. Ask for the file again.`;
      refuse(line, "no group line", message);
      unmet.delete(name);
    }
  }

  function checkOther(piece: Tokens, record: number, line: Line, kind: LineKind["kind"]): void {
    const opened = piece.faults.get(record)?.line;
    const swallowed = piece.lines[record + 1]! - 1 - (opened ?? Infinity);
    if (opened !== undefined && (swallowed > 0 || kind === "group"))
      return refuse(
        line,
        "stray quote",
        strayQuoteMessage({ line: opened, swallowed, advice: quoteAdvice(Buffer.from(line.text), dialect) }),
      );
    if (kind !== "other" || hasLoadedBefore || isOthers(line.text)) return;
    const message = `No spec takes or skips this line. If such lines are not wanted, add their pattern to "records.skip" in ${spec.file}. Otherwise ask for the file again.`;
    refuse(line, "unknown line", message);
  }

  function filter(piece: Tokens, above?: "header" | "title"): void {
    states = states.slice(-1);
    for (let record = 0; record < piece.count; record++) {
      if (isBlank(piece, record, dialect.delimiter)) continue;
      const line = { line: piece.lines[record]!, text: tokenText(piece, record) };
      const { kind, groups } = kindOf(line.text);
      if (groups.length > 0) startGroups(piece, record, line, groups);
      if (kind === "row" && above !== "header") checkRow(line, above === "title");
      if (above) continue;
      last.add(line, kind === "skipped");
      if (kind === "row") continue;
      count(line.text, kind, 1);
      if (kind !== "skipped") checkOther(piece, record, line, kind);
      piece.bytes.fill(SPACE, startOf(piece, record), endOf(piece, record));
    }
  }

  function keepFrom(piece: Tokens): number | undefined {
    let from: number | undefined;
    for (let record = piece.count - 1, left = last.wanted; record >= 0 && left > 0; record--) {
      if (isBlank(piece, record, dialect.delimiter)) continue;
      const text = tokenText(piece, record);
      const { kind } = kindOf(text);
      if (kind !== "skipped") left--;
      if (kind === "row" && last.mayBeTrailer(text)) from = record;
    }
    return from;
  }

  function cutTrailers(piece: Tokens): Stated | Problem {
    const trailers = last.trailers();
    if ("code" in trailers) return trailers;
    for (const { line, text } of trailers.lines) {
      count(text, kindOf(text).kind, -1);
      found = found.filter((each) => each.line !== line);
      const record = piece.lines.subarray(0, piece.count).indexOf(line);
      if (record >= 0) piece.bytes.fill(SPACE, startOf(piece, record), endOf(piece, record));
    }
    return trailers;
  }

  function rowsIn({ count: stated, by, alsoLines = [] }: StatedCount, rows: number): number {
    if (alsoLines.length > 0) return alsoLines.reduce((left, pattern) => left - counted.get(pattern)!.lines, stated);
    if (by === "manifest") return stated;
    if (hasLoadedBefore) return stated >= rows && stated <= rows + otherLines ? rows : stated;
    // A file that several entities share may count each one's rows, or all of them together. The nearer is meant.
    return Math.abs(stated - otherLines - rows) < Math.abs(stated - rows) ? stated - otherLines : stated;
  }

  return { keepFrom, filter, groups: () => states, cutTrailers, rowsIn, problems: () => found };
}
