// Records with no line ends, and the columns that only such records can hold.
import { iconv, isUtf8Name } from "../encodings.js";
import { isEbcdic } from "../ebcdic.js";
import type { ColumnSpec, EntitySpec, FileColumn } from "../entity-spec.js";
import { placeholdersIn } from "../line-pattern.js";
import type { SpecFile } from "./spec-file.js";

const WIDEST = { zoned: Infinity, packed: 20, binary: 8 };

/** `layout` is the rest of the spec. */
export function readRecordLength(file: SpecFile, layout: EntitySpec): Partial<EntitySpec> {
  const { columns, ignored = [], encoding } = layout;
  const { recordLength } = file.value;
  const placed: (FileColumn & Pick<ColumnSpec, "stored">)[] = [...columns, ...ignored];
  for (const { name, stored, position } of placed) {
    const refuse = (message: string) => file.errorAt(["columns", name], message);
    if (stored && stored !== "zoned" && recordLength === undefined)
      throw refuse(`${name} is ${stored}, so any of its bytes could pass for a line end. Add the file's recordLength.`);
    if (recordLength === undefined) continue;
    if (!position) throw refuse(`with recordLength, ${name} needs a width or a position, in bytes.`);
    if (stored && position.width > WIDEST[stored])
      throw refuse(
        `${name} is ${stored}, and so at most ${WIDEST[stored]} bytes wide. Give its bytes, not its digits.`,
      );
    const end = position.start + position.width - 1;
    if (end > recordLength)
      throw refuse(`${name} ends at byte ${end}, but recordLength is ${recordLength}. Correct it, or the widths.`);
  }
  const stated = [...placeholdersIn(layout, "count"), ...placeholdersIn(layout, "sum")];
  if (recordLength === undefined && stated.some(({ stored = "zoned" }) => stored !== "zoned"))
    throw file.errorAt(["manifest"], "a packed or binary count or total needs the file's recordLength. Add it.");
  if (recordLength === undefined) return {};
  if (!isUtf8Name(encoding) && !isEbcdic(encoding) && iconv().encode(" ", encoding).length > 1)
    throw file.errorAt(
      ["encoding"],
      `recordLength cannot be used with ${encoding}. Have the file sent with line ends.`,
    );
  // Such a file has no row of names.
  return { recordLength, header: false };
}
