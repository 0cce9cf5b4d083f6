import { join } from "node:path";
import { expect, test } from "vitest";
import { encodingOf } from "../../src/format/bytes/encoding.js";
import { infer } from "../../src/operations/infer.js";
import { read } from "../format/reading.js";
import { homeWith, specOf } from "../spec/home.js";

const name = "t-20260302.txt";
const ebcdic = await encodingOf(Buffer.alloc(0), "cp037");
const TOWNS = ["Leeds", "Kingston upon Hull", "York"];
const numbered = <Line>(lineOf: (n: number) => Line) => Array.from({ length: 30 }, (_, at) => lineOf(at + 1));
const digits = (n: number, width: number) => String(n).padStart(width, "0");
const start = (n: number) => digits(n, 5) + TOWNS[n % 3]!.padEnd(20);
const zoned = (n: number) => digits(n * 7, 6) + (n % 2 ? "}JKLMNOPQR" : "{ABCDEFGHI")[n % 10];

/** Each column as `type stored width`, once the spec has read its sample. */
async function inferred(content: string | Buffer) {
  const spec = specOf((await infer([join(homeWith({ [name]: content }), name)], {})).spec);
  const { problems, malformed, rows } = await read(content, { spec, name });
  expect([...problems, ...malformed]).toEqual([]);
  const columns = spec.columns.map(({ type, stored, position }) =>
    [type, stored, position?.width].filter(Boolean).join(" "),
  );
  return { ...spec, columns, rows: rows.length };
}

test.each<[string, string | Buffer, object]>([
  [
    "lines",
    numbered((n) => `${start(n)}${zoned(n)}\n`).join(""),
    { columns: ["text 5", "text 20", "integer zoned 7"] },
  ],
  ["no line ends", numbered((n) => start(n) + zoned(n)).join(""), { recordLength: 32, rows: 30 }],
  [
    "a header and a trailer",
    `HDR20260302\n${numbered((n) => `${start(n)}${digits(n * 991, 9)}\n`).join("")}TRL00000030\n`,
    { manifest: { header: ["HDR{date:yyyyMMdd}"], trailer: ["TRL{count}"] }, columns: ["text 5", "text 20", "text 9"] },
  ],
  [
    "a row of names",
    "ID  NAME        AMOUNT\n--  ----        ------\n1   Bolt Works   12.50\n22  Nut        1200.00\n",
    { header: true, rows: 2, columns: ["integer 4", "text 11", "decimal 7"] },
  ],
  [
    "EBCDIC text",
    ebcdic.encode("id,name\n1,Bolt and nut\n2,Pin\n"),
    { encoding: "cp037", columns: ["integer", "text"] },
  ],
  [
    "EBCDIC records",
    Buffer.concat(
      numbered((n) => [ebcdic.encode(start(n)), Buffer.from(`${digits(n * 37, 7)}c${digits(n, 8)}`, "hex")]).flat(),
    ),
    { encoding: "cp037", recordLength: 33, columns: ["text 5", "text 20", "integer packed 4", "integer binary 4"] },
  ],
  ["one column of codes", `iban\n${numbered((n) => `GB29NWBK6016${digits(n, 10)}\n`).join("")}`, { columns: ["text"] }],
  ["one column of times", numbered((n) => `2026-03-02 10:00:${digits(n, 2)}\n`).join(""), { columns: ["timestamp"] }],
])("%s", async (_, content, expected) => expect(await inferred(content)).toMatchObject(expected));

test("EBCDIC whose records cannot be told apart asks for their length", async () => {
  await expect(inferred(ebcdic.encode("ONE RECORD OF 23 BYTES."))).rejects.toThrow(/EBCDIC.*--record-length/);
});
