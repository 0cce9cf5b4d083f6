// A Parquet file as a sample. Its footer gives the names and types, and its rows are read for lengths and a key.
import type { Content } from "../format/bytes/content.js";
import { parseManifest } from "../format/manifest.js";
import { batchOf } from "../format/parquet/batches.js";
import { parquetStart } from "../format/parquet/signature.js";
import { openParquet } from "../format/parquet/open.js";
import { type Block, piecesOf } from "../format/parquet/rows.js";
import { spellerOf } from "../format/parquet/spell.js";
import { fieldText } from "../format/text/fields.js";
import { Unreadable } from "../format/unreadable.js";
import { DEFAULT_LIMITS } from "../spec/limits.js";
import { UsageError } from "../values/errors.js";
import { quoted } from "../values/text.js";
import { lineTypesIn } from "./line-types.js";
import type { Sample, SampleRecord } from "./sample.js";

async function sampleOf(content: Content, path: string): Promise<Sample> {
  const { source, footer } = await openParquet(content, path, DEFAULT_LIMITS);
  const { columns } = footer;
  const fields = columns.map((column) => ({ column, spell: spellerOf(column, false) }));
  const leftOut = columns.flatMap(({ name, holds }) => {
    if (holds.type === "unreadable") return `${quoted(name)} is ${holds.what}`;
    return name === "" ? "a column has no name" : [];
  });
  if (leftOut.length === columns.length)
    throw new UsageError(`${path}: no column can be read: ${leftOut.join(", ") || "it has none"}.`);

  function* recordsIn(block: Block): Generator<SampleRecord> {
    const batch = batchOf(block);
    for (const [row, line] of batch.lines.entries()) {
      const values = columns.map(({ holds }, field) => {
        const text = fieldText(batch, row, field);
        // A profile knows NaN as a word for "no value".
        return holds.type === "float" && text.endsWith("Infinity") ? "NaN" : text;
      });
      yield { fields: values, line, strayQuote: false, followsBlank: false };
    }
  }
  async function* records(): AsyncGenerator<Iterable<SampleRecord>> {
    for (const { blocks } of piecesOf(source, footer, fields, ",", DEFAULT_LIMITS))
      for (const block of blocks) yield recordsIn(block);
  }

  const names = fields.map(({ column, spell }) => (spell ? column.name : ""));
  const typed = { holds: columns.map(({ holds }) => holds), leftOut };
  const stamp = content.head.toString("utf8", 0, parquetStart(content.head)!).trim();
  return {
    manifest: stamp === "" ? null : parseManifest(stamp.split("|"), 1).manifest,
    shape: {
      delimiter: ",",
      names,
      width: names.length,
      paddedWidth: names.length,
      titles: [],
      start: 0,
      line: 1,
      typed,
    },
    lineTypes: lineTypesIn(Buffer.alloc(0), true, 1),
    findEscapes: () => null,
    findFixed: () => null,
    records,
    findings: () => ({ nameRows: { count: 0, firstLine: null }, garbled: null, others: new Map() }),
  };
}

export function withParquetSample<Result>(content: Content, path: string, use: (sample: Sample) => Promise<Result>) {
  return sampleOf(content, path)
    .then(use)
    .catch((error: unknown) => {
      throw error instanceof Unreadable ? new UsageError(`${path}: ${error.message}`) : error;
    });
}
