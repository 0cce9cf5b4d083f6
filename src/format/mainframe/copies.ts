// Records of bytes as comma-separated values, which can be mended in an editor.
import type { Content } from "../bytes/content.js";
import type { CopyRequest, RecordCopies } from "../record-format.js";
import { rowWriter } from "../row-text.js";
import { openExtractBody } from "../text/extract-body.js";
import { tokenText } from "../text/fields.js";
import { stateFinder } from "../text/groups.js";
import { recordCutter } from "./fields.js";
import { bodyReading } from "./opening.js";

export async function copyRecords(content: Content, request: CopyRequest): Promise<RecordCopies | null> {
  const { extract, opening, limits, isWanted } = request;
  const { spec } = extract;
  if (!bodyReading(content, opening.encoding, { ...opening, spec, isCopy: !!extract.file.mend?.copy }).byteRecords)
    return null;
  const { pieces, filter } = await openExtractBody(content, extract, opening, { limits });
  const cutters = spec.columns.map((column) => recordCutter([column], spec.encoding));
  const writeRow = rowWriter(",");

  async function* records(): AsyncGenerator<Buffer[]> {
    for await (const piece of pieces) {
      const stateAt = filter && stateFinder(filter.groups());
      const copies = [];
      for (let record = 0; record < piece.count; record++) {
        const line = piece.lines[record]!;
        if (!isWanted(line)) continue;
        const own = tokenText(piece, record);
        const values = spec.columns.flatMap(({ group }, at) =>
          cutters[at]!(group ? stateAt!(line).lines[group.name]!.text : own),
        );
        copies.push(Buffer.from(writeRow(values).slice(0, -1)));
      }
      yield copies;
    }
  }
  return { names: spec.columns.map(({ name }) => name), records: records() };
}
