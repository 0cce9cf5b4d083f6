// Writes rows of text as a workbook of one sheet, as a stream. No cell can become a number, a date or a formula.
import { Zip, ZipDeflate } from "fflate";
import { UsageError } from "../../values/errors.js";
import { number } from "../../values/words.js";
import { EXCEL_CELL_CHARACTERS, EXCEL_COLUMNS, EXCEL_ROWS, columnLetters } from "./cell-address.js";

/** The zip writer has no 64-bit sizes. */
const MOST_SHEET_BYTES = 2 ** 32 - 2 ** 24;
const CHUNK_CHARACTERS = 2 ** 18;
const SCHEMAS = "http://schemas.openxmlformats.org";
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATIONSHIPS = `${SCHEMAS}/officeDocument/2006/relationships`;
const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** The rows are more than a sheet can hold. The message is a whole sentence. */
export class TooLargeForSheet extends UsageError {}

/** What XML forbids, or would change, is written as `_x000D_`. So is an underscore that would be read in that way. */
function escaped(text: string): string {
  return text.replace(
    /[&<>"]|(?![\t\n])[\p{Cc}\p{Cs}\ufffe\uffff]|_(?=x[\dA-Fa-f]{4})/gu,
    (found) => ENTITIES[found] ?? `_x${found.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`,
  );
}

function relationships(targets: Record<string, string>): string {
  const each = Object.entries(targets).map(
    ([type, target], at) => `<Relationship Id="rId${at + 1}" Type="${RELATIONSHIPS}/${type}" Target="${target}"/>`,
  );
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${each.join("")}</Relationships>`;
}

function describingParts(sheetName: string): Record<string, string> {
  const type = (path: string, kind: string) =>
    `<Override PartName="/xl/${path}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${kind}+xml"/>`;
  const style = (format: number, font: number) =>
    `<xf numFmtId="${format}" fontId="${font}" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>`;
  const font = '<sz val="11"/><name val="Calibri"/>';
  return {
    "[Content_Types].xml":
      `<Types xmlns="${SCHEMAS}/package/2006/content-types">` +
      '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>' +
      '<Default Extension="xml" ContentType="application/xml"/>' +
      `${type("workbook.xml", "sheet.main")}${type("worksheets/sheet1.xml", "worksheet")}${type("styles.xml", "styles")}</Types>`,
    "_rels/.rels": relationships({ officeDocument: "xl/workbook.xml" }),
    "xl/workbook.xml": `<workbook ${MAIN} xmlns:r="${RELATIONSHIPS}"><sheets><sheet name="${escaped(sheetName)}" sheetId="1" r:id="rId1"/></sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relationships({ worksheet: "worksheets/sheet1.xml", styles: "styles.xml" }),
    // Style 1 has format 49, which is Text, so what is typed into a cell stays text too. Style 2 is that in bold.
    "xl/styles.xml":
      `<styleSheet ${MAIN}><fonts count="2"><font>${font}</font><font><b/>${font}</font></fonts>` +
      '<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>' +
      '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>' +
      '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>' +
      `<cellXfs count="3">${style(0, 0)}${style(49, 0)}${style(49, 1)}</cellXfs>` +
      '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>',
  };
}

function rowXml(values: string[], line: number, isBold: boolean): string {
  if (line > EXCEL_ROWS) throw new TooLargeForSheet(`A sheet holds ${number(EXCEL_ROWS)} rows, and there are more.`);
  if (values.length > EXCEL_COLUMNS)
    throw new TooLargeForSheet(`A sheet holds ${number(EXCEL_COLUMNS)} columns, and a row has more.`);
  const cells = values.map((value, column) => {
    if (value === "") return "";
    if (value.length > EXCEL_CELL_CHARACTERS) {
      const finding = `a value has ${number(value.length)}`;
      throw new TooLargeForSheet(`A cell holds ${number(EXCEL_CELL_CHARACTERS)} characters, and ${finding}.`);
    }
    return `<c r="${columnLetters(column)}${line}" s="${isBold ? 2 : 1}" t="inlineStr"><is><t xml:space="preserve">${escaped(value)}</t></is></c>`;
  });
  return `<row r="${line}">${cells.join("")}</row>`;
}

async function* sheetXml(batches: AsyncIterable<string[][]>, header: boolean): AsyncGenerator<string> {
  const pane = header ? '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>' : "";
  let xml =
    `${DECLARATION}<worksheet ${MAIN}><sheetViews><sheetView workbookViewId="0">${pane}</sheetView></sheetViews>` +
    `<cols><col min="1" max="${EXCEL_COLUMNS}" width="18" style="1" customWidth="1"/></cols><sheetData>`;
  let line = 0;
  for await (const rows of batches) {
    for (const values of rows) {
      if ((xml += rowXml(values, ++line, header && line === 1)).length < CHUNK_CHARACTERS) continue;
      yield xml;
      xml = "";
    }
  }
  yield `${xml}</sheetData></worksheet>`;
}

/** With `header`, the first row names the columns. Throws `TooLargeForSheet` rather than leave anything out. */
export async function* textWorkbook(
  batches: AsyncIterable<string[][]>,
  { sheetName, header }: { sheetName: string; header: boolean },
): AsyncGenerator<Buffer> {
  const packed: Uint8Array[] = [];
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    packed.push(chunk);
  });
  function addPart(path: string): ZipDeflate {
    const part = new ZipDeflate(path, { level: 3 });
    zip.add(part);
    return part;
  }
  for (const [path, xml] of Object.entries(describingParts(sheetName)))
    addPart(path).push(Buffer.from(DECLARATION + xml), true);

  const sheet = addPart("xl/worksheets/sheet1.xml");
  let size = 0;
  for await (const xml of sheetXml(batches, header)) {
    const bytes = Buffer.from(xml);
    if ((size += bytes.length) > MOST_SHEET_BYTES)
      throw new TooLargeForSheet("A sheet is written up to 4 GiB, and the rows take more.");
    sheet.push(bytes);
    yield Buffer.concat(packed.splice(0));
  }
  sheet.push(new Uint8Array(0), true);
  zip.end();
  yield Buffer.concat(packed);
}
