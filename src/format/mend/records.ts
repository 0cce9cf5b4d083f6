// A file's records with the cells that an admin has typed over, and without the rejected rows that were mended apart.
import { createHash } from "node:crypto";
import type { EntitySpec } from "../../spec/entity-spec.js";
import { sqlName } from "../../spec/sql-name.js";
import { groupBy } from "../../values/group-by.js";
import { bufferOf } from "../../values/packed-rows.js";
import type { Ending, Extract, Header, Mend, RecordBatch, Records, TypedCell } from "../extract.js";
import type { Total } from "../proof/totals.js";
import { fieldText } from "../text/fields.js";

const changesRecords = (mend: Mend | undefined): mend is Mend => !!mend && mend.cells.length + mend.leftOut.length > 0;

/** Its bounds end a field, so a value needs quotes only where it would seem to have them. */
function asField(value: string, quote: number): Buffer {
  const mark = quote < 0 ? null : String.fromCharCode(quote);
  return Buffer.from(mark && value.startsWith(mark) ? mark + value.replaceAll(mark, () => mark + mark) + mark : value);
}

/** By name, since a later spec may order its columns otherwise, or keep this name only as an alias. */
export function fieldOfColumn(column: string, spec: EntitySpec, header: Header): number {
  const isNamed = (name: string) => sqlName(name) === sqlName(column);
  const named = spec.columns.findIndex(({ name }) => isNamed(name));
  return header.fieldOf[named >= 0 ? named : spec.columns.findIndex(({ aliases }) => aliases.some(isNamed))] ?? -1;
}

/** By field. A cell that no longer holds what was typed over is left alone: its file may have been converted anew. */
function typedValues(batch: RecordBatch, record: number, cells: TypedCell[], spec: EntitySpec, header: Header) {
  const values = new Map<number, string>();
  for (const { column, was, value } of cells) {
    const field = fieldOfColumn(column, spec, header);
    if (field >= 0 && was === (values.get(field) ?? fieldText(batch, record, field))) values.set(field, value);
  }
  return values;
}

function batchMender({ cells, leftOut }: Mend, spec: EntitySpec, header: Header): (batch: RecordBatch) => RecordBatch {
  const typed = groupBy(cells, ({ line }) => line);
  const gone = new Set(leftOut);
  const [separator, lineFeed] = [Buffer.from(header.delimiter).subarray(0, 1), Buffer.from("\n")];

  return (batch) => {
    const malformed = batch.malformed.filter(({ line }) => !gone.has(line!));
    if (!batch.lines.some((line) => typed.has(line) || gone.has(line))) return { ...batch, malformed };
    const { width, origins } = batch;
    const source = bufferOf(batch.bytes);
    const kept = [...batch.lines.keys()].filter((record) => !gone.has(batch.lines[record]!));
    const bounds = new Int32Array(kept.length * (width + 1));
    const pieces: Buffer[] = [];
    let size = 0;
    for (const [at, record] of kept.entries()) {
      const values = typedValues(batch, record, typed.get(batch.lines[record]!) ?? [], spec, header);
      bounds[at * (width + 1)] = size - 1;
      for (let field = 0; field < width; field++) {
        const [from, value] = [record * (width + 1) + field, values.get(field)];
        const bytes =
          value === undefined
            ? source.subarray(batch.bounds[from]! + 1, batch.bounds[from + 1])
            : asField(value, batch.quote);
        pieces.push(bytes, field === width - 1 ? lineFeed : separator);
        bounds[at * (width + 1) + field + 1] = size + bytes.length;
        size += bytes.length + 1;
      }
    }
    const pick = (all: Int32Array) => Int32Array.from(kept, (record) => all[record]!);
    return {
      ...batch,
      bytes: new Uint8Array(Buffer.concat(pieces)),
      bounds,
      lines: pick(batch.lines),
      malformed,
      ...(origins && { origins: { ...origins, numbers: pick(origins.numbers), lines: pick(origins.lines) } }),
    };
  };
}

/** The file itself is still held to its count and hash. */
export function mendedRecords(records: Records, { file: { mend }, spec }: Extract): Records {
  if (!changesRecords(mend) || !records.header) return records;
  const mendBatch = batchMender(mend, spec, records.header);
  const corrections = JSON.stringify([
    mend.cells.map(({ line, column, value }) => [line, column, value]),
    mend.leftOut,
  ]);
  const digestOf = (digest: string) => createHash("sha256").update(digest).update(corrections).digest("hex");

  async function* batches(): AsyncGenerator<RecordBatch> {
    for await (const batch of records.batches) yield mendBatch(batch);
  }
  async function finish(): Promise<Ending> {
    const ending = await records.finish();
    return {
      ...ending,
      records: ending.records - mend!.leftOut.length,
      bodyDigest: digestOf(ending.bodyDigest),
      fileDigest: ending.fileDigest && digestOf(ending.fileDigest),
    };
  }
  return { ...records, batches: batches(), finish };
}

/** A sender's total holds if the values add up to it either as they came or as they were corrected. */
export function mendedTotal(create: () => Total, { file: { mend }, spec }: Extract, header: Header): Total {
  const asSent = create();
  if (!mend?.cells.length) return asSent;
  const [corrected, mendBatch] = [create(), batchMender({ ...mend, leftOut: [] }, spec, header)];
  return {
    ...asSent,
    add(batch) {
      asSent.add(batch);
      corrected.add(mendBatch(batch));
    },
    check: (stated) => (asSent.check(stated).length === 0 ? [] : corrected.check(stated)),
  };
}
