// Each part has its own row of names, and may have its columns in another order than the first.
import type { Header, RecordBatch } from "../extract.js";

/** Rewrites a part's batches so that each column is in the field where the first part has it. */
export function inOrderOf(first: Header, own: Header): (batch: RecordBatch) => RecordBatch {
  const width = first.names.length;
  const isSame = own.names.length === width && own.fieldOf.every((field, column) => field === first.fieldOf[column]);
  if (isSame) return (batch) => batch;
  const sources = first.names.map((_, field) => own.fieldOf[first.fieldOf.indexOf(field)] ?? -1);
  const separator = first.delimiter.charCodeAt(0);

  return (batch) => {
    const count = batch.lines.length;
    const bytes = new Uint8Array(batch.bytes.length + count * (width + 1));
    const bounds = new Int32Array(count * (width + 1));
    let at = 0;
    for (let record = 0; record < count; record++) {
      const [from, to] = [record * (batch.width + 1), record * (width + 1)];
      bounds[to] = at - 1;
      for (let field = 0; field < width; field++) {
        const source = sources[field]!;
        const end = source < 0 ? 0 : batch.bounds[from + source + 1]!;
        for (let byte = source < 0 ? 0 : batch.bounds[from + source]! + 1; byte < end;)
          bytes[at++] = batch.bytes[byte++]!;
        bounds[to + field + 1] = at;
        bytes[at++] = field === width - 1 ? 10 : separator;
      }
    }
    return { ...batch, bytes: bytes.subarray(0, at), bounds, width };
  };
}
