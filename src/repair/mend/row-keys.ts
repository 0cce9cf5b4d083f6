// Mended rows do not say which lines they came from, so they are matched to their file's rows by key.
import { openDelivery } from "../../format/delivery/records.js";
import { specUnder, type Extract, type Header, type ReadSettings, type RecordBatch } from "../../format/extract.js";
import { fieldText } from "../../format/text/fields.js";
import { columnRules } from "../../judge/rows/column-rules.js";
import { keyColumns } from "../../spec/entity-spec.js";
import { canonicalText } from "../../values/canonical.js";
import { Refusal } from "../../values/problem.js";
import { refused, type Subject } from "./subject.js";

/** The rejected lines whose keys a mended row has. In a snapshot, leaving out any other would delete its key. */
export async function withKeysOf(mended: Extract, whole: Extract, rejected: Set<number>, read: ReadSettings) {
  const keys = new Set<string>();
  await forEachKey(mended, read, (key) => keys.add(key));
  const lines: number[] = [];
  const take = (key: string, line: number) => keys.has(key) && lines.push(line);
  await forEachKey(whole, read, take, rejected);
  return lines;
}

/**
 * Under `duplicates: last`, the lines of the mended rows whose key's last row was not rejected. Mended rows follow all
 * others, so they would otherwise win over it.
 */
export async function supersededRows(
  { read, record }: Subject,
  mended: Extract,
  whole: Extract,
  rejected: Set<number>,
) {
  if (whole.spec.duplicates !== "last" || whole.spec.key.length === 0) return [];
  const keys = new Map<string, { lines: number[]; wasRejected?: boolean; endsWell?: boolean }>();
  await forEachKey(mended, read, (key, line) => keys.get(key)?.lines.push(line) ?? keys.set(key, { lines: [line] }));
  await forEachKey(whole, read, (key, line) => {
    const found = keys.get(key);
    if (!found) return;
    found.endsWell = !rejected.has(line);
    found.wasRejected ||= !found.endsWell;
  });
  const superseded = [...keys.values()].filter(({ endsWell }) => endsWell);
  const unplaced = superseded.find(({ wasRejected }) => !wasRejected);
  if (!unplaced) return superseded.flatMap(({ lines }) => lines);
  throw refused(
    `The mended row on line ${unplaced.lines[0]} has the key of a row that loaded, and of none that was rejected, so nothing ` +
      `tells which is the last. Correct its key in its place: gateway mend ${record.id} --set LINE:COLUMN=VALUE.`,
  );
}

async function forEachKey(
  extract: Extract,
  read: ReadSettings,
  take: (key: string, line: number) => void,
  only?: Set<number>,
): Promise<void> {
  const records = await openDelivery(extract, read);
  try {
    const keyOf = records.header && keyReader(extract, records.header);
    for await (const batch of records.batches) {
      for (const [record, line] of batch.lines.entries())
        if (only?.has(line) ?? true) take(keyOf!(batch, record), line);
    }
  } finally {
    await records.close();
  }
}

/** By value, since a spreadsheet spells `007` as `7`. A field that is no value stands for itself. */
function keyReader({ spec: own, manifest }: Extract, header: Header) {
  const spec = specUnder(header, own);
  const readers = keyColumns(spec).map((column) => {
    const [field, valueOf] = [header.fieldOf[spec.columns.indexOf(column)]!, columnRules(spec, column, manifest.date)];
    return (batch: RecordBatch, record: number) => {
      const text = field < 0 ? "" : fieldText(batch, record, field);
      const value = valueOf(text);
      return value instanceof Refusal ? [text] : canonicalText(column, value);
    };
  });
  return (batch: RecordBatch, record: number) => JSON.stringify(readers.map((read) => read(batch, record)));
}
