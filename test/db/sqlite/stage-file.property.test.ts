import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { writeStageFile } from "../../../src/db/sqlite/stage-file.js";
import { blockOf } from "../../judge/support.js";
import { propertyRuns } from "../../support/property.js";

const folder = mkdtempSync(join(tmpdir(), "gateway-stage-"));
const path = join(folder, "stage.db");
afterAll(() => rmSync(folder, { recursive: true }));

async function staged(columns: string, blocks: Iterable<any>, loadId: number, select: string) {
  await writeStageFile(
    path,
    `create table rows (${columns})`,
    (async function* () {
      yield* blocks;
    })(),
    loadId,
  );
  const db = new Sqlite(path, { readonly: true });
  try {
    expect(db.pragma("integrity_check", { simple: true })).toBe("ok");
    return db.prepare(select).safeIntegers().raw().all();
  } finally {
    db.close();
  }
}

test("SQLite finds a staged file sound, and reads from it the rows that went in", async () => {
  // Sizes around those at which a tag grows, a page fills and a record overflows.
  const size = fc.oneof(
    fc.nat(70),
    fc.integer({ min: 8180, max: 8200 }),
    fc.integer({ min: 65480, max: 65540 }),
    fc.nat(300_000),
  );
  const row = fc.tuple(
    fc.option(fc.oneof(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(-70000n, 70000n))),
    fc.option(
      fc
        .tuple(fc.string({ unit: "grapheme", minLength: 1, maxLength: 3 }), size)
        .map(([text, n]) => text + "x".repeat(n)),
    ),
    fc.option(fc.bigInt(-(10n ** 15n) + 1n, 10n ** 15n - 1n)),
  );
  const types = [{ type: "integer" }, { type: "text" }, { type: "decimal", precision: 15, scale: 2 }] as any;
  await fc.assert(
    fc.asyncProperty(
      fc.array(row, { maxLength: 25 }),
      fc.integer({ min: 1, max: 2 ** 31 - 1 }),
      fc.nat(30),
      fc.nat(30),
      async (rows, big, shift, gap) => {
        const loadId = Math.max(1, big >> shift);
        const lines = rows.map((_, i) => 1 + i * 2 ** Math.min(gap, 26));
        const found = await staged(
          "a INTEGER, b TEXT, c REAL",
          [blockOf(types, rows, lines)],
          loadId,
          "select rowid, * from rows",
        );
        expect(found).toEqual(
          rows.map(([a, b, c], i) => [
            (BigInt(loadId) << 32n) + BigInt(lines[i]),
            a,
            b,
            c === null ? null : Number(`${c}e-2`),
          ]),
        );
      },
    ),
    propertyRuns(150),
  );
});

test("a row of a thousand columns is staged", async () => {
  const values = Array.from({ length: 1000 }, (_, i) => `value ${i}`);
  const columns = values.map((_, i) => `${"long_name_".repeat(6)}${i} TEXT`).join();
  expect(
    await staged(
      columns,
      [
        blockOf(
          values.map(() => ({ type: "text" })),
          [values],
        ),
      ],
      1,
      "select * from rows",
    ),
  ).toEqual([values]);
});

test("a file past 1 GiB has a deeper tree, and steps over SQLite's lock page", async () => {
  const block = blockOf([{ type: "text" }], [["x".repeat(40_000)]]);
  function* blocks() {
    for (let line = 1; line <= 16_500; line++) yield { ...block, lines: Int32Array.of(line) };
  }
  expect(await staged("a TEXT", blocks(), 1, "select count(*), max(rowid) - min(rowid) from rows")).toEqual([
    [16_500n, 16_499n],
  ]);
});
