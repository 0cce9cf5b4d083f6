import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import readWorkbook from "read-excel-file/node";
import { expect, test } from "vitest";
import { textWorkbook } from "../../../src/format/workbook/write.js";

const written = (...batches: string[][][]) =>
  buffer(textWorkbook(Readable.from(batches), { sheetName: "R&D", header: true }));

test("another reader gets back every value as the same text", async () => {
  const awkward = ["=1+1", "007", "1E5", " ", "\r", "\n", "\0", "\x1b", "\uffff", "_x0041", "_", '<&">', "😀", "é"];
  const value = fc.array(fc.constantFrom(...awkward), { minLength: 1, maxLength: 5 }).map((parts) => parts.join(""));
  const rows = fc.sample(fc.array(value, { minLength: 30, maxLength: 30 }), { seed: 1, numRuns: 400 });
  const sheets = await readWorkbook(await written(rows.slice(0, 9), rows.slice(9)), { trim: false });
  expect(sheets).toEqual([{ sheet: "R&D", data: rows }]);
});

test("what a sheet cannot hold is refused", async () => {
  await expect(written([["x".repeat(32_768)]])).rejects.toThrow("A cell holds 32,767 characters");
  await expect(written([Array(16_385).fill("")])).rejects.toThrow("16,384 columns");
  await expect(written(Array(2 ** 20 + 1).fill([]))).rejects.toThrow("1,048,576 rows");
});
