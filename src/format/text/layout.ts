// Works out, from the top of a body, its separator, its columns and where its records start.
import { withIgnored, type EntitySpec, type FileColumn } from "../../spec/entity-spec.js";
import type { Limits } from "../../spec/limits.js";
import type { IsoDate } from "../../values/column-type.js";
import { problem, type Problem } from "../../values/problem.js";
import type { Header, SplitLine } from "../extract.js";
import { foreignKind } from "../unreadable.js";
import { matchColumns, mayLack, withoutFields } from "./columns.js";
import { DELIMITERS, dialectOf, excerpt, tokenText } from "./fields.js";
import { cutLine, hasRecordLength, isFixedWidth } from "./fixed-width.js";
import { namedLayout } from "./named-layout.js";
import { type Layout, type Top, below, fromTop, rowsOf, splitLineOf } from "./top-rows.js";

const MOST_PLAIN_TITLES = 5;

/** Each column lies at its `field`, else just after the column before it. A field that no column takes has no name. */
function placesOf(columns: FileColumn[], spec: EntitySpec): Pick<Header, "names" | "fieldOf"> {
  let last = 0;
  const fields = new Map(columns.map((column) => [column, (last = column.field ?? last + 1) - 1]));
  const names = Array<string>(Math.max(-1, ...fields.values()) + 1).fill("");
  for (const [{ name }, field] of fields) names[field] = name;
  return { names, fieldOf: spec.columns.map((column) => fields.get(column) ?? -1) };
}

/** With `header: false`, the fields come in the spec's order, and the first record shows the separator. */
function unnamedLayout(top: Top, spec: EntitySpec, date: IsoDate, limits: Limits): Layout {
  const delimiters = spec.delimiter === undefined ? DELIMITERS : [spec.delimiter];
  const [rows = []] = rowsOf(top, delimiters, spec.quote, limits);
  const listed = withIgnored(spec.columns, spec.ignored);
  const fewest = placesOf(
    listed.filter((column) => !mayLack(column, date)),
    spec,
  );
  const all = placesOf(listed, spec);
  const full = all.names.length;
  const row =
    rows.find(({ fields }) => fields.length === full || fields.length === fewest.names.length) ??
    rows.find(({ fields }) => fields.length > 1);
  const delimiter = row?.delimiter ?? delimiters[0]!;
  const width = row?.fields.length ?? full;
  const header = { ...(width === fewest.names.length && width < full ? fewest : all), line: null, delimiter };
  const isUnclear = top.workbook && !top.hasLoadedBefore && row && row.names.length <= fewest.names.length;
  const moved = isUnclear && spec.columns.find((_, at) => ![-1, all.fieldOf[at]].includes(fewest.fieldOf[at]));
  if (moved) return fromTop(top, row.dialect, null, 1, [unclearPlace(moved, spec)]);
  const padded = width > full && (spec.extraColumns === "ignore" || row!.names.length <= full);
  return fromTop(top, dialectOf(delimiter, spec.quote, top.escaping), header, padded ? width : header.names.length);
}

/** A sheet does not say how many cells a row has, so a lacking column looks the same as an empty last one. */
function unclearPlace({ name }: FileColumn, spec: EntitySpec): Problem {
  const message = `With no row of names, the sheet does not show whether a column before ${name} is lacking, or its last one is empty. Have it sent with a row of names, or give ${name} its "field" in ${spec.file}.`;
  return problem("columns-mismatch", message, { column: name, cause: "missing column" });
}

/** A line of names is held to the spec's, in their places or in their order, so that no record is skipped as one. */
function fixedLayout(top: Top, spec: EntitySpec, date: IsoDate, limits: Limits): Layout {
  const names = spec.columns.map(({ name }) => name);
  const header = { names, line: null, delimiter: "|", fieldOf: names.map((_, index) => index) };
  const dialect = dialectOf(null, null);
  if (top.byteRecords) return { ...fromTop(top, dialect, header, 1), fixedWidth: true, byteRecords: true };
  if (!spec.header) return { ...fromTop(top, dialect, header, 1), fixedWidth: true };
  const wideTitles: SplitLine[] = [];
  for (const [row] of rowsOf(top, ["|"], null, limits)) {
    const text = tokenText(row!.tokens, 0);
    const isNamed = [cutLine(text, spec.columns), text.trim().split(/\s+/, limits.columns)].some((found) => {
      // The places say which column is which, so a sign in a name cannot mislead.
      const { fieldOf, ignored } = matchColumns(found, withoutFields(spec), date, true);
      const placeOf = (field: number) => field - ignored.filter((other) => other < field).length;
      return spec.columns.every((column, index) =>
        fieldOf[index]! < 0 ? mayLack(column, date) : placeOf(fieldOf[index]!) === index,
      );
    });
    if (isNamed) {
      const layout = below(row!, { ...header, line: row!.tokens.lines[0]! });
      return {
        ...layout,
        dialect,
        fixedWidth: true,
        nameRow: names.length > 1 ? [text.trim()] : undefined,
        wideTitles,
      };
    }
    if (hasRecordLength(text, spec, date)) wideTitles.push(splitLineOf(row!, cutLine(text, spec.columns)));
  }
  const message = `No line names the columns ${excerpt(names.join(", "))} in their places. If the file has no such line, put "header: false" in ${spec.file}.`;
  const missing = problem("columns-mismatch", foreignKind(top.bytes, spec) ?? message, { line: top.firstLine });
  return fromTop(top, dialect, null, 1, [missing]);
}

/** `field` may leave gaps, which an export or a copy of rejected rows still has. */
function asExported(spec: EntitySpec): EntitySpec {
  if (spec.columns.every(({ field }) => field === undefined)) return spec;
  return { ...withoutFields(spec), extraColumns: "ignore" };
}

/** Whatever its sender's form, an entity's own export has a manifest line, and then a row of names. */
export function exportLayout(top: Top, spec: EntitySpec, date: IsoDate, limits: Limits): Layout | null {
  const named = (top.firstLine > 1 || top.isCopy) && namedLayout(top, asExported(spec), date, limits);
  const header = named && named.problems.length === 0 && named.header!;
  return header && header.line === top.firstLine && header.names.length > 1 ? named : null;
}

export function senderLayout(top: Top, spec: EntitySpec, date: IsoDate, limits: Limits): Layout {
  if (spec.recordLength && !top.workbook && !top.byteRecords) return namedLayout(top, spec, date, limits);
  if (isFixedWidth(spec) && !top.workbook) return fixedLayout(top, spec, date, limits);
  return (spec.header ? namedLayout : unnamedLayout)(top, spec, date, limits);
}

/**
 * With no spec, a line's separator is the one that makes the most fields. The first line names the columns, unless it
 * is a lone value above a table. A mistake here is caught, since it makes the count wrong.
 */
export function plainLayout(top: Top, limits: Limits): Layout {
  const rows = [...rowsOf(top, DELIMITERS, '"', limits)]
    .map(([row]) => row!)
    .filter(({ tokens }) => !/^"?sep=."?$/i.test(tokenText(tokens, 0)));
  const [first] = rows;
  if (!first) return fromTop(top, dialectOf("|", '"'), null, 0, [problem("columns-mismatch", "The file is empty.")]);
  const wide = rows.findIndex(({ names }) => names.length > 1);
  const [names, next] = wide > 0 ? rows.slice(wide) : [];
  const isTable = names && names.names.length > 2 && names.fields.length === next?.fields.length;
  return below(isTable && wide <= MOST_PLAIN_TITLES ? names : first, null);
}
