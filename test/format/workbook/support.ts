// Workbooks built from their XML, so that a test can say exactly what a cell holds.
import { strToU8, zipSync } from "fflate";
import { openContent, withContent } from "../../../src/format/bytes/content.js";
import type { Limits } from "../../../src/spec/limits.js";
import { type petSpec, save, settingsWith } from "../reading.js";

const TYPES = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

export const relationships = (...targets: [type: string, target: string][]) =>
  `<Relationships>${targets.map(([type, target], at) => `<Relationship Id="r${at}" Type="${TYPES}/${type}" Target="${target}"/>`).join("")}</Relationships>`;

/** A string that starts with `<` is a cell's XML. Rows and cells get their addresses. */
export function rowsXml(rows: (string | number | null)[][]): string {
  const cell = (value: string | number | null, address: string) => {
    if (value === null) return "";
    if (typeof value === "number") return `<c r="${address}"><v>${value}</v></c>`;
    if (value.startsWith("<")) return value.replace("<c", `<c r="${address}"`);
    return `<c r="${address}" t="inlineStr"><is><t>${value}</t></is></c>`;
  };
  const cells = (row: (typeof rows)[0], line: number) =>
    row.map((value, at) => cell(value, `${String.fromCharCode(65 + at)}${line}`)).join("");
  return rows.map((row, at) => `<row r="${at + 1}">${cells(row, at + 1)}</row>`).join("");
}

export interface BookOptions {
  merged?: string[];
  /** The XML within each `<si>`. */
  strings?: string[];
  /** The formats of styles 1, 2 and so on: a code, or the id of a built-in one. */
  formats?: (string | number)[];
  date1904?: string;
  /** Added, or in place of the usual ones. */
  parts?: Record<string, string | Uint8Array | null>;
  level?: 0 | 6;
}

export const sheetXml = (rows: string, merged: string[] = []) =>
  `<worksheet><sheetData>${rows}</sheetData><mergeCells>${merged.map((ref) => `<mergeCell ref="${ref}"/>`).join("")}</mergeCells></worksheet>`;

export function book(rows: string | Parameters<typeof rowsXml>[0], options: BookOptions = {}): Buffer {
  const { merged, strings = [], formats = [], date1904 = "0", level = 6 } = options;
  const codes = formats.map((code, at) =>
    typeof code === "number" ? "" : `<numFmt numFmtId="${164 + at}" formatCode="${code.replaceAll('"', "&quot;")}"/>`,
  );
  const styles = formats.map((code, at) => `<xf numFmtId="${typeof code === "number" ? code : 164 + at}"/>`);
  const parts = {
    "xl/workbook.xml": `<workbook><workbookPr date1904="${date1904}"/><sheets><sheet name="Pets" r:id="r0"/></sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relationships(["worksheet", "sheet.xml"]),
    "xl/sheet.xml": sheetXml(typeof rows === "string" ? rows : rowsXml(rows), merged),
    "xl/sharedStrings.xml": `<sst>${strings.map((xml) => `<si>${xml}</si>`).join("")}</sst>`,
    "xl/styles.xml": `<styleSheet><numFmts>${codes.join("")}</numFmts><cellXfs><xf numFmtId="0"/>${styles.join("")}</cellXfs></styleSheet>`,
    ...options.parts,
  };
  const entries = Object.entries(parts).flatMap(([path, xml]) =>
    xml === null ? [] : [[path, typeof xml === "string" ? strToU8(xml) : xml]],
  );
  return Buffer.from(zipSync(Object.fromEntries(entries), { level }));
}

/** The text that a workbook is read as, and the fault that ended it, if any. */
export function rendered(bytes: Uint8Array, spec?: ReturnType<typeof petSpec>, limits?: Partial<Limits>) {
  return withContent(openContent(save("book", bytes), settingsWith(limits).limits, spec), async (content) => {
    const chunks = [];
    for await (const chunk of content.from(0)) chunks.push(chunk);
    return { text: Buffer.concat(chunks).toString(), fault: content.fault() };
  });
}

export async function textOf(...args: Parameters<typeof rendered>): Promise<string> {
  const { text, fault } = await rendered(...args);
  if (fault) throw fault;
  return text;
}
