// An export as Parquet or JSON Lines. Neither has room for a manifest line, so that goes in a control file beside it.
import { createReadStream } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { Readable } from "node:stream";
import type { Cell } from "../db/database.js";
import { formatManifest, type ManifestHeading } from "../format/manifest.js";
import { deliver, withSpool } from "../format/output.js";
import { manifestLine } from "../format/write.js";
import type { EntitySpec, NamedColumn } from "../spec/entity-spec.js";
import type { Value } from "../values/column-type.js";
import { UsageError } from "../values/errors.js";
import { valueParser } from "../values/parse.js";
import { Refusal } from "../values/problem.js";

/** Rows as the target gives them. */
interface StoredRows {
  columns: NamedColumn[];
  rows: AsyncIterable<Cell[][]>;
}

type Writer = (columns: NamedColumn[], batches: AsyncIterable<Value[][]>) => AsyncIterable<Buffer>;

const jsonLines = async () => (await import("../format/json/write.js")).jsonLinesChunks;
const WRITERS = new Map<string, () => Promise<Writer>>([
  [".parquet", async () => (await import("../format/parquet/write.js")).parquetChunks],
  [".jsonl", jsonLines],
  [".ndjson", jsonLines],
]);

const writerFor = (file: string) => WRITERS.get(extname(file).toLowerCase());

export const isTypedExport = (file: string | null): boolean => file !== null && writerFor(file) !== undefined;

/** SQLite lets anyone put any value in any column, and a typed file could only hold another in its place. */
function valueReader(column: NamedColumn, spec: EntitySpec): (cell: Cell) => Value {
  const { name, type, precision, scale } = column;
  const parse = valueParser({ type, precision, scale, decimalMark: "." });
  return (cell) => {
    const value = cell === null ? null : parse(cell);
    if (!(value instanceof Refusal)) return value;
    throw new UsageError(
      `A stored value of ${name} does not fit its type (${value.cause}), so it was changed by hand. ` +
        `"gateway reconcile ${spec.entity}" shows where.`,
    );
  };
}

/** The control file is named as the spec's `manifest.sidecar` says, or else `NAME.ctl`. It appears second. */
export async function writeTypedExport(
  file: string,
  manifest: ManifestHeading,
  { columns, rows }: StoredRows,
  { spec, signingKey }: { spec: EntitySpec; signingKey?: string },
): Promise<{ count: number; notes: string[] }> {
  const readers = columns.map((column) => valueReader(column, spec));
  let count = 0;
  async function* values(): AsyncGenerator<Value[][]> {
    for await (const batch of rows) {
      count += batch.length;
      yield batch.map((row) => readers.map((read, at) => read(row[at]!)));
    }
  }
  const chunksOf = await writerFor(file)!();
  const controlFile = (spec.manifest?.sidecar ?? "{name}.ctl").replace("{name}", () => basename(file));
  await withSpool(file, chunksOf(columns, values()), async (path) => {
    const line = await manifestLine(formatManifest(manifest, count), createReadStream(path), { signingKey });
    await deliver(file, createReadStream(path));
    await deliver(join(dirname(file), controlFile), Readable.from([Buffer.from(`${line}\n`)]));
  });
  return { count, notes: [] };
}
