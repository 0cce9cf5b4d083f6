// Typed rows as a Parquet file, a row group at a time.
import { ByteWriter, ParquetWriter, type SchemaElement } from "hyparquet-writer";
import type { NamedColumn } from "../../spec/entity-spec.js";
import type { Value } from "../../values/column-type.js";
import { dayNumber, digitsAt } from "../../values/dates.js";

/** A row group ends at the first of these. */
const GROUP = { rows: 100_000, cells: 500_000, characters: 2 ** 23 };
const MOST_INT64_DIGITS = 18;
const WIDE_DECIMAL_BYTES = 16;

type Physical = string | number | bigint | boolean;
/** A column's type in the file, and what is stored for one of its values. */
type Storage = [element: Omit<SchemaElement, "name">, store?: (value: never) => Physical];

function microsecondsOf(time: string): bigint {
  const seconds = digitsAt(time, 0, 2) * 3600 + digitsAt(time, 3, 2) * 60 + digitsAt(time, 6, 2);
  return BigInt(seconds * 1e6 + Number(time.slice(9)));
}

/** Times and timestamps are wall-clock time, as they are stored. */
const WALL_CLOCK = { isAdjustedToUTC: false, unit: "MICROS" } as const;

function storageOf({ type, precision = 0, scale = 0 }: NamedColumn): Storage {
  switch (type) {
    case "text":
      return [{ type: "BYTE_ARRAY", converted_type: "UTF8", logical_type: { type: "STRING" } }];
    case "integer":
      return [{ type: "INT64" }];
    case "decimal": {
      const digits = { precision, scale };
      const decimal = { ...digits, converted_type: "DECIMAL", logical_type: { type: "DECIMAL", ...digits } } as const;
      if (precision <= MOST_INT64_DIGITS) return [{ ...decimal, type: "INT64" }];
      return [{ ...decimal, type: "FIXED_LEN_BYTE_ARRAY", type_length: WIDE_DECIMAL_BYTES }];
    }
    case "float":
      return [{ type: "DOUBLE" }];
    case "boolean":
      return [{ type: "BOOLEAN" }];
    case "date":
      return [{ type: "INT32", converted_type: "DATE", logical_type: { type: "DATE" } }, dayNumber];
    case "time":
      return [{ type: "INT64", logical_type: { type: "TIME", ...WALL_CLOCK } }, microsecondsOf];
    case "timestamp":
      return [
        { type: "INT64", logical_type: { type: "TIMESTAMP", ...WALL_CLOCK } },
        (text: string) => BigInt(dayNumber(text)) * 86_400_000_000n + microsecondsOf(text.slice(11)),
      ];
  }
}

export async function* parquetChunks(
  columns: NamedColumn[],
  batches: AsyncIterable<Value[][]>,
): AsyncGenerator<Buffer> {
  const storage = columns.map(storageOf);
  const schema: SchemaElement[] = [
    { name: "schema", num_children: columns.length },
    ...columns.map(({ name }, at) => ({ name, repetition_type: "OPTIONAL" as const, ...storage[at]![0] })),
  ];
  const writer = new ByteWriter();
  const file = new ParquetWriter({ writer, schema, statistics: false, createdBy: "gateway" });
  const emptyGroup = () => ({ data: columns.map((): (Physical | null)[] => []), rows: 0, characters: 0 });
  let group = emptyGroup();

  function written(): Buffer {
    const bytes = Buffer.from(writer.getBuffer());
    writer.index = 0;
    return bytes;
  }

  async function endGroup(): Promise<Buffer> {
    const columnData = columns.map(({ name }, at) => ({ name, data: group.data[at]!, offsetIndex: false }));
    await file.write({ columnData, rowGroupSize: group.rows });
    group = emptyGroup();
    return written();
  }

  const mostRows = Math.min(GROUP.rows, GROUP.cells / columns.length);
  for await (const batch of batches) {
    for (const row of batch) {
      row.forEach((value, at) => {
        const store = storage[at]![1];
        if (typeof value === "string" && !store) group.characters += value.length;
        group.data[at]!.push(value !== null && store ? store(value as never) : value);
      });
      if (++group.rows >= mostRows || group.characters >= GROUP.characters) yield await endGroup();
    }
  }
  if (group.rows > 0) yield await endGroup();
  await file.finish();
  yield written();
}
