import { readdirSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import fc from "fast-check";
import { parquetWriteBuffer } from "hyparquet-writer";
import { expect, test } from "vitest";
import { isParquet } from "../../../src/format/parquet/signature.js";
import { propertyRuns } from "../../support/property.js";
import { lowerThresholds } from "../../support/thresholds.js";
import { integers, parquetOf, readParquet, specWith, text } from "./support.js";

const COLUMNS = "ID: integer, NAME: text";
const PETS = parquetOf({ ID: integers(1, 2, null), NAME: text("Rex", "ID", null) });
const ROWS = [
  ["1", "Rex"],
  ["2", "ID"],
  [null, null],
];

test.each(["PARENT|20270104|1\n", "PAR1,PAR2\n", "PAR1\n1\n", "NAME\nPAR1"])("%j is text", (start) => {
  expect(isParquet(Buffer.from(start))).toBe(false);
});

test.each([
  ["as it is", PETS],
  ["in a gzip", gzipSync(PETS)],
  ["in a zip", zipSync({ "pets.parquet": PETS })],
  ["under a manifest line", Buffer.concat([Buffer.from("T|20270104|3\r\n"), PETS])],
])("a whole file is read %s, and is known to be whole", async (_, bytes) => {
  expect(await readParquet(bytes, specWith(COLUMNS))).toMatchObject({ rows: ROWS, problems: [], cutShort: null });
});

test("a value that looks like a manifest is only a value", async () => {
  const bytes = parquetOf(
    { ID: integers(1), NAME: text("\nT|20200101|1|0123456789abcdef\n") },
    { codec: "UNCOMPRESSED" },
  );
  expect(await readParquet(bytes, specWith(COLUMNS))).toMatchObject({ records: 1, problems: [] });
});

test("a file that is cut anywhere, or not yet filled in, may still be arriving", async () => {
  const spec = specWith(COLUMNS);
  for (let size = 5; size < PETS.length; size++) {
    for (const bytes of [PETS.subarray(0, size), Buffer.concat([PETS.subarray(0, size)], PETS.length)]) {
      expect(await readParquet(bytes, spec)).toMatchObject({
        rows: [],
        problems: [{ cause: "no Parquet footer" }],
        cutShort: "it has no Parquet footer yet",
      });
    }
  }
});

test("a nested column is refused by name, unless it is ignored", async () => {
  const bytes = new Uint8Array(
    parquetWriteBuffer({
      schema: [
        { name: "schema", num_children: 2 },
        { name: "HOME", repetition_type: "OPTIONAL", num_children: 2 },
        { name: "X", type: "INT32", repetition_type: "OPTIONAL" },
        { name: "Y", type: "INT32", repetition_type: "OPTIONAL" },
        { name: "ID", type: "INT32", repetition_type: "REQUIRED" },
      ],
      columnData: [
        { name: "HOME", data: [{ X: 5, Y: 6 }] },
        { name: "ID", data: [7] },
      ],
    }),
  );
  for (const spec of [specWith("ID: integer"), specWith("ID: integer, HOME: text", "extraColumns: ignore")]) {
    expect((await readParquet(bytes, spec)).problems).toMatchObject([
      {
        code: "columns-mismatch",
        message: expect.stringMatching(/"HOME" is nested \(a struct\).*extraColumns: ignore/),
      },
    ]);
  }
  const ignoring = specWith("ID: integer", "extraColumns: ignore");
  expect(await readParquet(bytes, ignoring)).toMatchObject({ rows: [["7"]], problems: [] });
});

test("text that no database takes is its row's problem", async () => {
  const bytes = parquetOf({ ID: integers(1, 2, 3), NAME: text("a\0", "fine", Uint8Array.of(0xe9)) });
  expect(await readParquet(bytes, specWith(COLUMNS))).toMatchObject({
    rows: [["2", "fine"]],
    malformed: [
      { code: "encoding", line: 1, column: "NAME", cause: "NUL" },
      { code: "encoding", line: 3, column: "NAME", cause: "not utf-8" },
    ],
  });
});

test.each([
  [{ recordBytes: 500 }, "recordBytes"],
  [{ columns: 1 }, "columns"],
  [{ fileBytes: 50_000 }, "fileBytes"],
])("%j bounds it", async (limits, setting) => {
  const bytes = parquetOf({ ID: integers(...Array(100).fill(1)), NAME: text(...Array(100).fill("x".repeat(1000))) });
  expect((await readParquet(bytes, specWith(COLUMNS), limits)).problems).toMatchObject([
    { code: "limit", cause: `over limits.${setting}` },
  ]);
});

test("a trailer that no Parquet file has does not stand in for a required hash", async () => {
  const spec = specWith(COLUMNS);
  const trailed = { ...spec, hash: "required" as const, manifest: { ...spec.manifest!, trailer: ["T{sum:ID}"] } };
  expect((await readParquet(PETS, trailed)).problems).toMatchObject([{ cause: "no hash" }]);
});

test("damage gives a problem or every row, and leaves no file open", async () => {
  lowerThresholds();
  const spec = specWith(`${COLUMNS}, CODE: text`);
  const ids = Array.from({ length: 40 }, (_, at) => (at % 7 === 0 ? null : at * at));
  const names = text(...ids.map((id) => id && `name ${id % 5}`));
  const columns = {
    ID: { ...integers(...ids), encoding: "DELTA_BINARY_PACKED" as const },
    NAME: names,
    CODE: { ...names, encoding: "DELTA_BYTE_ARRAY" as const },
  };
  const files = (["SNAPPY", "UNCOMPRESSED"] as const).map((codec) => parquetOf(columns, { codec, rowGroupSize: 25 }));
  const openFiles = () => readdirSync("/dev/fd").length;
  const before = openFiles();
  const changes = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...files), changes, async (file, changed) => {
      const bytes = Buffer.from(file);
      for (const [at, byte] of changed) bytes[at % bytes.length] = byte;
      const { rows, malformed, problems } = await readParquet(bytes, spec);
      if (problems.length === 0) expect(rows.length + malformed.length).toBe(40);
    }),
    propertyRuns(400),
  );
  expect(openFiles()).toBeLessThanOrEqual(before);
});
