// Every changed row, as a table. An updated one has two lines: as it was, and as it is now.
import type { Cell } from "../../db/database.js";
import { deliver, type Output } from "../../format/output.js";
import { linesAsChunks, rowWriter } from "../../format/row-text.js";
import { UsageError } from "../../values/errors.js";
import type { Tally } from "./tally.js";

export type ChangesFormat = "text" | "xlsx";

async function* tableOf({ columns, changes }: Tally): AsyncGenerator<Cell[][]> {
  const names = columns.map(({ name }) => name);
  yield [["CHANGE", "CHANGED_COLUMNS", ...names]];
  for await (const batch of changes()) {
    yield batch.flatMap(({ change, before, after }) => {
      if (change !== "updated") return [[change, null, ...(after ?? before)]];
      const changed = names.filter((_, at) => before[at] !== after[at]).join(", ");
      return [
        ["updated from", changed, ...before],
        ["updated to", changed, ...after],
      ];
    });
  }
}

async function* asText(table: AsyncIterable<Cell[][]>): AsyncGenerator<Buffer> {
  const lineOf = rowWriter(",");
  for await (const rows of table) yield* linesAsChunks(rows.map(lineOf));
}

async function* asWorkbook(table: AsyncIterable<Cell[][]>): AsyncGenerator<Buffer> {
  const { TooLargeForSheet, textWorkbook } = await import("../../format/workbook/write.js");
  async function* texts(): AsyncGenerator<string[][]> {
    for await (const rows of table) yield rows.map((row) => row.map((cell) => cell ?? ""));
  }
  try {
    yield* textWorkbook(texts(), { sheetName: "Changes", header: true });
  } catch (error) {
    throw error instanceof TooLargeForSheet ? new UsageError(`${error.message} Write the changes as text.`) : error;
  }
}

export function writeChanges(tally: Tally, out: Output, format: ChangesFormat): Promise<void> {
  return deliver(out, (format === "xlsx" ? asWorkbook : asText)(tableOf(tally)));
}
