// A sites file: a row for each source, kept by hand in a spreadsheet.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";
import { messageOf, UsageError } from "../values/errors.js";
import { isSafeName, SAFE_NAME } from "./safe-name.js";
import { sqlName } from "./sql-name.js";
import { fillVariables, hideVariables } from "./yaml/environment.js";

export interface Site {
  /** In upper case. */
  source: string;
  url: string;
  creds?: string;
  /** Every cell of its row, blank ones too, by the `sqlName` of its column. */
  fields: Map<string, string>;
  line: number;
}

type Row = Omit<Site, "url" | "creds">;

export function readSites(path: string): Site[] {
  return readRows(path).map(({ source, fields: typed, line }) => {
    const onMissing = (name: string) => {
      throw errorAt(path, line, `the environment variable ${name} is not set. Set it, or write the value here.`);
    };
    const fields = new Map([...typed].map(([name, cell]) => [name, fillVariables(hideVariables(cell), onMissing)]));
    const url = fields.get("url");
    if (!url) throw errorAt(path, line, `${source} has no url. The columns are source, url and creds.`);
    return { source, url, creds: fields.get("creds") || undefined, fields, line };
  });
}

export function readSiteNames(path: string): string[] {
  return readRows(path).map((row) => row.source);
}

function readRows(path: string): Row[] {
  const [header, ...records] = readRecords(path);
  if (!header || records.length === 0) throw errorAt(path, 1, "no site is listed under the names source, url, creds.");
  const names = header.cells.map(sqlName);
  const twice = names.find((name, index) => name !== "" && names.indexOf(name) < index);
  if (twice) throw errorAt(path, header.line, `two columns are named ${twice}. Rename one.`);

  const lines = new Map<string, number>();
  return records.map(({ cells, line }) => {
    if (cells.some((cell) => cell.includes("\uFFFD"))) {
      throw errorAt(path, line, "this is not UTF-8 text. Save the file as CSV UTF-8.");
    }
    if (cells.some((cell, index) => cell !== "" && !names[index])) {
      throw errorAt(path, line, "a value has no column name above it. Put a value that holds the separator in quotes.");
    }
    const fields = new Map(names.flatMap((name, index) => (name ? [[name, cells[index] ?? ""] as const] : [])));
    const source = fields.get("source")!.toUpperCase();
    if (!isSafeName(source)) throw errorAt(path, line, `the source must be ${SAFE_NAME}.`);
    if (lines.has(source)) throw errorAt(path, line, `${source} is on line ${lines.get(source)} too. Remove one.`);
    lines.set(source, line);
    return { source, fields, line };
  });
}

/** From the row of column names on, split at whichever separator gives that row a `source`. */
function readRecords(path: string): { cells: string[]; line: number }[] {
  // Loaded only now, since most homes have no sites file.
  const { parse }: typeof import("csv-parse/sync") = createRequire(import.meta.url)("csv-parse/sync");
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new UsageError(`${basename(path)} cannot be read: ${messageOf(error)}`);
  }
  let badLine: number | undefined;
  for (const delimiter of [",", ";", "\t", "|"]) {
    const records: { cells: string[]; line: number }[] = [];
    const start = () => records.findIndex(({ cells }) => cells.some((cell) => sqlName(cell) === "source"));
    try {
      parse(bytes, {
        delimiter,
        bom: true,
        record_delimiter: ["\r\n", "\n", "\r"],
        relax_column_count: true,
        relax_quotes: true,
        ltrim: delimiter !== "\t",
        on_record: (record, { lines }) => {
          const cells = record.map((cell) => cell.replace("\x1a", "").trim());
          if (cells.some(Boolean)) records.push({ cells, line: lines });
          return null;
        },
      });
    } catch {
      if (start() >= 0) badLine = records.at(-1)!.line + 1;
      continue;
    }
    if (start() >= 0) return records.slice(start());
  }
  if (badLine) throw errorAt(path, badLine, "a quote opens here and is not closed.");
  throw errorAt(path, 1, "no column is named source. The first line must be source,url,creds.");
}

function errorAt(path: string, line: number, message: string): UsageError {
  return new UsageError(`${basename(path)} line ${line}: ${message}`);
}
