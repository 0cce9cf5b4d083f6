// A sheet's bounds, and addresses such as B7. Columns count from 0, and rows from 1, as a report's lines do.
export const EXCEL_ROWS = 2 ** 20;
export const EXCEL_COLUMNS = 2 ** 14;
export const EXCEL_CELL_CHARACTERS = 32_767;

/** -1 if the address starts with no letter. */
export function columnOf(address: string): number {
  let column = 0;
  for (let at = 0; at < address.length; at++) {
    const letter = (address.charCodeAt(at) | 0x20) - 0x60;
    if (letter < 1 || letter > 26) break;
    column = 26 * column + letter;
  }
  return column - 1;
}

export const rowOf = (address: string): number => Number(address.replace(/^[a-z]+/i, ""));

export function columnLetters(column: number): string {
  return (column < 26 ? "" : columnLetters(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26));
}
