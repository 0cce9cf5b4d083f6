// An export's column names and rows, spelt so that the entity's own spec reads them back.
import type { Cell, Database } from "../db/database.js";
import { valueColumns, type EntitySpec } from "../spec/entity-spec.js";
import { sqlName } from "../spec/sql-name.js";
import { plural } from "../values/words.js";
import { rowsOn, type RowsWanted } from "../warehouse/stored-rows.js";
import { netChanges, ownDeletionMark } from "./changes.js";
import { plainSpeller, speller } from "./spell.js";

export function exportRows(db: Database, spec: EntitySpec, wanted: Omit<RowsWanted, "columns">) {
  const { since } = wanted;
  const { date } = wanted.at;
  const columns = [...valueColumns(spec), ...(spec.id ? [spec.id] : [])];
  const losses = spec.columns.map(() => 0);
  const decimalMark = spec.columns.find((column) => column.type === "decimal" || column.type === "float")?.decimalMark;
  const spellers = columns.map((column, at) =>
    at < spec.columns.length
      ? speller(spec, spec.columns[at]!, date, () => losses[at]!++)
      : plainSpeller({ ...column, decimalMark }),
  );
  const spell = (row: Cell[]) => spellers.map((spellCell, at) => spellCell(row[at]!));
  const placeOf = (name: string) => columns.findIndex((column) => column.sqlName === name);

  const ownMark = since === undefined ? null : ownDeletionMark(spec, date);
  const mayDelete = spec.mode === "snapshot" || (spec.deleteWhen ?? spec.manifest?.full) !== undefined;
  const addsMark = since !== undefined && mayDelete && !ownMark;
  let markName = "CHANGE_TYPE";
  while (placeOf(sqlName(markName)) >= 0) markName = `GATEWAY_${markName}`;

  async function* rows(spell: (row: Cell[]) => Cell[]): AsyncGenerator<Cell[][]> {
    const stored = rowsOn(db, { ...wanted, columns });
    if (since === undefined) {
      for await (const batch of stored) yield batch.map(spell);
      return;
    }
    for await (const batch of netChanges(stored, spec.key.map(placeOf), since.loadId)) {
      yield batch.map(([change, row]) => {
        if (ownMark && change === "D") row[placeOf(ownMark.sqlName)] = ownMark.cell;
        return addsMark ? [...spell(row), change] : spell(row);
      });
    }
  }

  return {
    names: [...columns.map((column) => column.name), ...(addsMark ? [markName] : [])],
    rows: rows(spell),
    /** In place of `rows`, for a format that has types. */
    unspelt: {
      columns: addsMark ? [...columns, { name: markName, sqlName: sqlName(markName), type: "text" as const }] : columns,
      rows: rows((row) => row.slice(0, columns.length)),
    },
    /** Ask once the rows have been read. */
    notes: () =>
      spec.columns.flatMap(({ name }, at) =>
        losses[at]
          ? `${name}: today's rules in ${spec.file} would refuse or change ${plural(losses[at], "value")} on loading this file back.`
          : [],
      ),
  };
}
