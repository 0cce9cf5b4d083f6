// A batch of records to typed, checked, hashed and packed rows. Any thread can do this for any batch.
import type { RecordBatch } from "../format/extract.js";
import { keyColumns, valueColumns, type EntitySpec } from "../spec/entity-spec.js";
import { copyOfWords, type Arena } from "../values/arena.js";
import { canonicalText } from "../values/canonical.js";
import type { ColumnType, IsoDate } from "../values/column-type.js";
import type { Erasure, PinnedLines } from "../values/erasure.js";
import { Intent } from "../values/fingerprint.js";
import type { RowBlock, RowFormat } from "../values/packed-rows.js";
import { batchProblems, type BatchProblems, type RowFault, type Wanted } from "./problems/batch-problems.js";
import { Cells } from "./rows/cells.js";
import { pinnedRejecter, rowEraser } from "./rows/erase-rows.js";
import { rowHasher } from "./rows/hash-rows.js";
import type { FetchVersions } from "./rows/lookup.js";
import { packRows } from "./rows/pack-rows.js";
import { columnsReader } from "./rows/read-columns.js";
import { listRepeatedRows, secondOccurrences, type RepeatedRow } from "./rows/repeated-times.js";
import { rowLogic } from "./rows/row-logic.js";

export interface BatchSetup {
  spec: EntitySpec;
  fieldOf: number[];
  date: IsoDate;
  /** Refusals that were added after a file first loaded do not apply to it. */
  hasLoadedBefore: boolean;
  source: string | null;
  /** Goes into each packed row. With null, no rows are packed. */
  loadId: number | null;
  rowFormat?: RowFormat;
  /** Whether the baseline is read by key. */
  listsKeys: boolean;
  /** Whether keys in a repeated hour are listed for `mergedKeysRejecter`. Otherwise their second occurrence is refused. */
  listsRepeatedRows?: boolean;
  erasures?: Erasure[];
  pinnedRejects?: PinnedLines["rejected"];
}

export interface JudgedBatch extends BatchProblems {
  fingerprints: Int32Array;
  /** Every record, rejected or not: its values, then its source if it has one, its load and its line. */
  rows: RowBlock | null;
  keys: string[][];
  repeatedRows: RepeatedRow[];
  /** Where the arrays above lie. */
  arena: Arena;
}

export type BatchJudge = (batch: RecordBatch, wanted: Wanted, arena: Arena) => Promise<JudgedBatch>;

/** The result takes one batch at a time. */
export function batchJudge(
  {
    spec,
    fieldOf,
    date,
    hasLoadedBefore,
    source,
    loadId,
    rowFormat,
    listsKeys,
    listsRepeatedRows,
    ...erasing
  }: BatchSetup,
  fetch: FetchVersions,
): BatchJudge {
  const columns = valueColumns(spec);
  const lineage: ColumnType[] = [
    ...(source === null ? [] : [{ type: "text" } as const]),
    { type: "integer" },
    { type: "integer" },
  ];
  const cells = new Cells([...columns, ...lineage]);
  const readColumns = columnsReader(spec, fieldOf, date, cells, hasLoadedBefore);
  const logic = rowLogic(spec, date, cells, fetch, rowEraser(spec, erasing.erasures ?? [], source, cells));
  const pinnedFaults = pinnedRejecter(erasing.pinnedRejects ?? []);
  const hash = rowHasher(
    cells,
    columns.map((column) => column.sqlName),
    spec.key,
  );
  const keyReaders = keyColumns(spec).map((column) => {
    const read = cells.reader(cells.vectors[columns.indexOf(column)]!);
    return (row: number) => canonicalText(column, read(row))!;
  });

  function pack(lines: Int32Array, id: number, arena: Arena): RowBlock {
    if (source !== null) cells.fill(cells.vectors.at(-3)!, source);
    cells.vectors.at(-2)!.numbers.fill(id);
    cells.vectors.at(-1)!.numbers.set(lines);
    return packRows(cells, copyOfWords(arena, lines), arena, rowFormat);
  }

  return async (batch, wanted, arena) => {
    const { lines } = batch;
    const fieldFaults: RowFault[] = [];
    const repeated = readColumns(batch, (row, { name: column }, refusal, value) =>
      fieldFaults.push({ row, code: "bad-value", column, value, refusal, level: "reject" }),
    );
    if (!listsRepeatedRows) for (const fault of secondOccurrences(repeated)) fieldFaults.push(fault);
    const { intents, faults } = await logic(lines.length, fieldFaults, pinnedFaults(lines));
    const keys: string[][] = [];
    for (let row = 0; listsKeys && row < lines.length; row++) {
      if (intents[row]! < Intent.rejected) keys.push(keyReaders.map((read) => read(row)));
    }
    const fingerprints = hash(lines, intents, arena);
    const rows = loadId === null || !wanted.all ? null : pack(lines, loadId, arena);
    cells.endBatch();
    const repeatedRows = listsRepeatedRows ? listRepeatedRows(batch, repeated, intents) : [];
    return { ...batchProblems(batch, faults, intents, wanted), fingerprints, keys, repeatedRows, rows, arena };
  };
}
