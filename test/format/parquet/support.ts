// Parquet files made in the test's own process, and what a load would read from them.
import { type ColumnSource, parquetWriteBuffer, type SchemaElement } from "hyparquet-writer";
import { specUnder } from "../../../src/format/extract.js";
import { identify } from "../../../src/format/identify.js";
import { openRecords } from "../../../src/format/records.js";
import { fieldText } from "../../../src/format/text/fields.js";
import { columnRules } from "../../../src/judge/rows/column-rules.js";
import { type EntitySpec, specsOfOne } from "../../../src/spec/entity-spec.js";
import type { Limits } from "../../../src/spec/limits.js";
import { canonicalText } from "../../../src/values/canonical.js";
import { type Problem, Refusal } from "../../../src/values/problem.js";
import { specOf } from "../../spec/home.js";
import { save, settingsWith } from "../reading.js";

const NAMED = 'entity: T\nmode: append\ndue: never\nmanifest: { name: "t-{date:yyyyMMdd}.*" }\n';
const NAME = "t-20270104.parquet";

export const specWith = (columns: string, more = "") => specOf(`${NAMED}columns: { ${columns} }\n${more}`);

export type Column = Omit<SchemaElement, "name"> & Pick<ColumnSource, "data" | "encoding">;
type Options = Partial<Pick<Parameters<typeof parquetWriteBuffer>[0], "codec" | "rowGroupSize" | "pageSize">>;

export const text = (...data: unknown[]): Column => ({ type: "BYTE_ARRAY", converted_type: "UTF8", data });
export const integers = (...data: (number | null)[]): Column => ({ type: "INT32", data });

export function parquetOf(columns: Record<string, Column>, options: Options = {}): Buffer {
  const entries = Object.entries(columns);
  const schema = entries.map(([name, type]) => ({
    name,
    repetition_type: "OPTIONAL",
    ...type,
  }));
  return Buffer.from(
    parquetWriteBuffer({
      schema: [{ name: "schema", num_children: entries.length }, ...(schema as SchemaElement[])],
      columnData: entries.map(([name, { data, encoding }]) => ({ name, data, encoding })),
      statistics: false,
      ...options,
    }),
  );
}

/** Each row's values as canonical text. A refused one is `!` and its cause. */
export async function readParquet(bytes: Uint8Array, spec: EntitySpec, limits?: Partial<Limits>) {
  const settings = settingsWith(limits);
  const identified = await identify({ path: save(NAME, bytes), name: NAME }, specsOfOne(spec), settings);
  if (!identified.extract) return { rows: [], malformed: [], ...identified };
  const records = await openRecords(identified.extract, settings);
  const rows: (string | null)[][] = [];
  const malformed: Problem[] = [];
  for await (const batch of records.batches) {
    const { header } = records;
    const readers = specUnder(header!, spec).columns.map((column, at) => {
      const rules = columnRules(spec, column, "2027-01-04");
      return (row: number) => {
        const value = rules(fieldText(batch, row, header!.fieldOf[at]));
        return value instanceof Refusal ? `!${value.cause}` : canonicalText(column, value);
      };
    });
    batch.lines.forEach((_, row) => rows.push(readers.map((read) => read(row))));
    malformed.push(...batch.malformed);
  }
  return { rows, malformed, ...(await records.finish()) };
}
