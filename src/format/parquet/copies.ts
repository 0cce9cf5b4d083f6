// Some of a file's rows as delimited text, spelt as the spec expects of text, so that they can be mended and sent again.
import type { ColumnSpec, EntitySpec } from "../../spec/entity-spec.js";
import { isNumeric } from "../../values/column-type.js";
import type { Content } from "../bytes/content.js";
import { rowWriterFor } from "../escaped/write.js";
import type { CopyRequest, RecordCopies } from "../record-format.js";
import { rowWriter } from "../row-text.js";
import { fieldText } from "../text/fields.js";
import { formatted } from "../workbook/cell-text.js";
import { batchOf } from "./batches.js";
import type { Holding } from "./columns.js";
import { isTyped, matchFields } from "./fields.js";
import { openParquet } from "./open.js";
import { piecesOf } from "./rows.js";

function spellerFor(column: ColumnSpec | undefined, holds: Holding, { nulls }: EntitySpec): (text: string) => string {
  if (!column || !isTyped(holds, column)) return String;
  if (!isNumeric(column.type)) return formatted(column);
  const areCents = column.impliedDecimals && holds.type === "integer";
  const marked = (text: string) => text.replace(".", column.decimalMark ?? ".");
  return (text) => {
    if (areCents || !/^-?[\d.]+$/.test(text)) return marked(text);
    // One more decimal keeps a number from being read as cents, as thousands or as no value.
    const isDoubtful = column.impliedDecimals || text.at(-4) === "." || nulls.includes(marked(text));
    return marked(!isDoubtful ? text : text.includes(".") ? `${text}0` : `${text}.0`);
  };
}

export async function copyRows(content: Content, request: CopyRequest): Promise<RecordCopies> {
  const { extract, limits, isWanted, needsFields } = request;
  const { spec } = extract;
  const { source, footer } = await openParquet(content, extract.file.path, limits);
  const { header, fields } = matchFields(footer.columns, extract);
  const spellers = fields.map(({ column }, field) =>
    spellerFor(spec.columns[header.fieldOf.indexOf(field)], column.holds, spec),
  );
  const delimiter = (!needsFields && spec.delimiter) || ",";
  const lineOf = needsFields ? rowWriter(delimiter) : rowWriterFor(delimiter, spec);

  async function* records(): AsyncGenerator<Buffer[]> {
    for (const { blocks } of piecesOf(source, footer, fields, header.delimiter, limits)) {
      for (const block of blocks) {
        const batch = batchOf(block);
        const rows = [...batch.lines.keys()].filter((row) => isWanted(batch.lines[row]!));
        const valuesOf = (row: number) =>
          spellers.map((spell, field) => {
            const text = fieldText(batch, row, field);
            return text === "" ? null : spell(text);
          });
        yield rows.map((row) => Buffer.from(lineOf(valuesOf(row)).slice(0, -1)));
      }
    }
  }
  return { names: header.names, delimiter, records: records() };
}
