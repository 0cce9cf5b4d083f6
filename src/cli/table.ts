import { visible } from "../values/visible.js";
import { number } from "../values/words.js";
import { paint, print, type Colour } from "./output.js";

/** Numbers are aligned to the right. */
export type TableCell = string | number | null | { text: string; colour?: Colour; right?: boolean };

/** One very long value should not push every other row's columns off the screen. */
const WIDEST_PADDING = 60;

/** Returns a function that prints rows, a batch at a time, under headings that come with the first. */
export function tablePrinter(headings: string[]): (rows: TableCell[][]) => void {
  const widths = headings.map(() => 0);
  let headed = false;
  return (rows) => {
    const lines = rows.map((row) => row.map(cellOf));
    if (!headed) {
      const isRight = (column: number) => lines.some((line) => line[column]?.right);
      lines.unshift(headings.map((text, column) => cellOf({ text, colour: "bold", right: isRight(column) })));
      headed = true;
    }
    for (const line of lines) {
      line.forEach(({ text }, at) => (widths[at] = Math.max(widths[at] ?? 0, Math.min(text.length, WIDEST_PADDING))));
    }
    const pad = ({ text, colour, right }: ReturnType<typeof cellOf>, at: number) => {
      const padding = " ".repeat(Math.max(0, widths[at]! - text.length));
      return right ? padding + paint(colour, text) : paint(colour, text) + padding;
    };
    if (lines.length > 0) print(lines.map((line) => line.map(pad).join("  ").trimEnd()).join("\n"));
  };
}

export function printTable(headings: string[], rows: TableCell[][]): void {
  tablePrinter(headings)(rows);
}

function cellOf(cell: TableCell): { text: string; colour?: Colour; right?: boolean } {
  if (typeof cell === "number") return { text: number(cell), right: true };
  return typeof cell === "object" && cell ? { ...cell, text: visible(cell.text) } : { text: visible(cell ?? "") };
}
