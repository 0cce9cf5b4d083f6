// Writes rows as Excel does: numbers and dates as numbers, and text among the shared strings.
import { closeSync, openSync, writeFileSync } from "node:fs";
import { Zip, ZipDeflate } from "fflate";

const SCHEMAS = "http://schemas.openxmlformats.org";
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATIONSHIPS = `${SCHEMAS}/officeDocument/2006/relationships`;
const DAYS_TO_1970 = 25_569;

const relationships = (targets) =>
  `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${Object.entries(targets)
    .map(([type, target], at) => `<Relationship Id="rId${at + 1}" Type="${RELATIONSHIPS}/${type}" Target="${target}"/>`)
    .join("")}</Relationships>`;

const SMALL_PARTS = {
  "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types"/>`,
  "_rels/.rels": relationships({ officeDocument: "xl/workbook.xml" }),
  "xl/workbook.xml": `<workbook ${MAIN} xmlns:r="${RELATIONSHIPS}"><sheets><sheet name="Rows" sheetId="1" r:id="rId1"/></sheets></workbook>`,
  "xl/_rels/workbook.xml.rels": relationships({
    worksheet: "sheet.xml",
    sharedStrings: "strings.xml",
    styles: "styles.xml",
  }),
  "xl/styles.xml": `<styleSheet ${MAIN}><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
};

export const asWorkbook = (columns) => (path, batches) => {
  const fd = openSync(path, "w");
  const zip = new Zip((_, bytes) => writeFileSync(fd, bytes));
  function add(name, texts) {
    const part = new ZipDeflate(name, { level: 1 });
    zip.add(part);
    for (const text of texts) part.push(Buffer.from(text));
    part.push(Buffer.alloc(0), true);
  }

  const strings = new Map();
  let line = 0;
  function cellOf(text, at) {
    const [place, type] = [`r="${String.fromCharCode(65 + at)}${line}"`, line === 1 ? "text" : columns[at].type];
    if (text === "") return "";
    if (type === "date") return `<c ${place} s="1"><v>${Date.parse(text) / 86_400_000 + DAYS_TO_1970}</v></c>`;
    if (type !== "text") return `<c ${place}><v>${Number(text)}</v></c>`;
    if (!strings.has(text)) strings.set(text, strings.size);
    return `<c ${place} t="s"><v>${strings.get(text)}</v></c>`;
  }
  const rowOf = (row) => `<row r="${++line}">${row.map(cellOf).join("")}</row>`;
  function* sheet() {
    yield `<worksheet ${MAIN}><sheetData>${rowOf(columns.map(({ name }) => name))}`;
    for (const batch of batches) yield batch.map(rowOf).join("");
    yield "</sheetData></worksheet>";
  }

  for (const [name, text] of Object.entries(SMALL_PARTS)) add(name, [text]);
  add("xl/sheet.xml", sheet());
  add("xl/strings.xml", [
    `<sst ${MAIN}>`,
    [...strings.keys()].map((text) => `<si><t>${text}</t></si>`).join(""),
    "</sst>",
  ]);
  zip.end();
  closeSync(fd);
};
