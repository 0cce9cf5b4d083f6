// Tells a sender's records of bytes from the delimited text that the gateway writes for the same spec.
import { isEbcdic } from "../../spec/ebcdic.js";
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Content } from "../bytes/content.js";
import { type Encoding, UTF8 } from "../bytes/encoding.js";
import { matchColumns } from "../text/columns.js";
import { DELIMITERS, splitLine } from "../text/fields.js";
import { asRecordLines } from "./record-lines.js";

const UTF8_MARK = Buffer.from("\ufeff");
const LONGEST_NAMES = 2 ** 16;

export const hasUtf8Mark = (head: Buffer): boolean => head.subarray(0, UTF8_MARK.length).equals(UTF8_MARK);

function startsWithNames(body: Buffer, encoding: Encoding, spec: EntitySpec): boolean {
  const [line] = encoding.decodeLoosely(body.subarray(0, LONGEST_NAMES)).split(/[\r\n]/, 1);
  const isNames = (names: string[]) => 2 * matchColumns(names, spec, "").found > spec.columns.length;
  return DELIMITERS.some((delimiter) => isNames(splitLine(line!, delimiter)));
}

/** How to decode a body that would otherwise be read in `encoding`, and the number of its first line. */
export function bodyReading(
  { head, workbook }: Content,
  encoding: Encoding,
  {
    start,
    firstLine,
    spec,
    isCopy,
  }: { start: number; firstLine: number; spec: EntitySpec | undefined; isCopy?: boolean },
): { encoding: Encoding; firstLine: number; byteRecords?: true } {
  if (spec?.recordLength === undefined || workbook) return { encoding, firstLine };
  // An export, or a stamped file of rejected rows, lies below a manifest line. An admin's copy needs none.
  const asText = isEbcdic(encoding.name) ? UTF8 : encoding;
  if ((firstLine > 1 || isCopy) && (hasUtf8Mark(head) || startsWithNames(head.subarray(start), asText, spec)))
    return { encoding: asText, firstLine };
  // A record's line is its number.
  return { encoding: asRecordLines(encoding, spec.encoding, spec.recordLength), firstLine: 1, byteRecords: true };
}
