// Rows as fixed-width records: in lines of text, and as a mainframe writes them.
import { execFileSync } from "node:child_process";
import { appendFileSync } from "node:fs";

const TEXT_WIDTHS = { text: 24, integer: 10, decimal: 12, date: 10 };
const PACKED_WIDTH = 5;

const settingsOf = (columns, placeOf) => ({
  header: false,
  columns: Object.fromEntries(columns.map(({ name, type, rules }) => [name, { type, ...rules, ...placeOf(type) }])),
});

export const fixedWidth = (columns) => ({
  settings: settingsOf(columns, (type) => ({ width: TEXT_WIDTHS[type] })),
  write(path, batches) {
    const lineOf = (row) => `${row.map((text, at) => text.padEnd(TEXT_WIDTHS[columns[at].type])).join("")}\n`;
    for (const batch of batches) appendFileSync(path, batch.map(lineOf).join(""));
  },
});

/** EBCDIC, with no line ends, and every number and date packed. It needs iconv. */
export function mainframe(columns) {
  const widthOf = (type) => (type === "text" ? TEXT_WIDTHS.text : PACKED_WIDTH);
  const recordLength = columns.reduce((sum, { type }) => sum + widthOf(type), 0);
  const settings = settingsOf(columns, (type) => ({
    width: widthOf(type),
    stored: type === "text" ? undefined : "packed",
  }));

  function write(path, batches) {
    for (const batch of batches) {
      const padded = (text, at) => (columns[at].type === "text" ? text : "").padEnd(widthOf(columns[at].type));
      const input = batch.map((row) => row.map(padded).join("")).join("");
      const bytes = execFileSync("iconv", ["-f", "utf-8", "-t", "IBM037"], { input, maxBuffer: Infinity });
      let place = 0;
      for (const row of batch) {
        row.forEach((text, at) => {
          const digits = text.replace(/\D/g, "").padStart(2 * PACKED_WIDTH - 1, "0");
          if (columns[at].type !== "text" && text !== "") bytes.write(`${digits}c`, place, "hex");
          place += widthOf(columns[at].type);
        });
      }
      appendFileSync(path, bytes);
    }
  }
  return { settings: { ...settings, encoding: "cp037", recordLength }, write };
}
