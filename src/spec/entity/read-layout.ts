// How a spec's files are laid out: separators, encoding, and what stands in for a manifest line.
import type { ColumnSpec, EntitySpec } from "../entity-spec.js";
import { checkFileNames } from "./check-file-names.js";
import { readRecords } from "./read-records.js";
import type { SpecFile } from "./spec-file.js";

type Layout = Pick<
  EntitySpec,
  | "delimiter"
  | "quote"
  | "encoding"
  | "header"
  | "sheet"
  | "member"
  | "records"
  | "nulls"
  | "hash"
  | "signedBy"
  | "manifest"
>;

const DELIMITERS = new Map(
  Object.entries({ tab: "\t", "\\t": "\t", pipe: "|", comma: ",", semicolon: ";", space: " " }),
);

export function readLayout(file: SpecFile, columns: ColumnSpec[]): Layout {
  const { encoding, header, sheet, member, nulls, hash, signedBy, manifest } = file.value;
  const delimiter = DELIMITERS.get(file.value.delimiter?.toLowerCase() ?? "") ?? file.value.delimiter;
  const quote = file.value.quote === "none" ? null : file.value.quote;
  if (delimiter !== undefined && !/^[^\r\n\0\p{Cs}]{1,8}$/u.test(delimiter)) {
    const message = `delimiter must be one to eight characters in quotes, such as ";" or "~|~", or tab.`;
    throw file.errorAt(["delimiter"], message);
  }
  if (quote !== null && (!/^[!-~]$/.test(quote) || delimiter?.includes(quote))) {
    throw file.errorAt(["quote"], `quote must be one character other than the delimiter, such as "'", or none.`);
  }
  if (delimiter !== undefined && columns[0]!.position) {
    throw file.errorAt(["delimiter"], "fixed-width records have no delimiter. Remove it, or the columns' positions.");
  }
  if (manifest) checkFileNames(file, manifest);
  const share = { sheet, member, records: readRecords(file, columns) };
  return { delimiter, quote, encoding: encoding.toLowerCase(), header, ...share, nulls, hash, signedBy, manifest };
}
