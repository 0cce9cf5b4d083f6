// Copies the versions that a repair keeps into its scratch database, as they were before the loads that it undoes.
import sql, { raw } from "sql-template-tag";
import type { Database } from "../db/database.js";
import { exactColumn } from "../db/exact-column.js";
import { identifier, identifiers } from "../db/identifiers.js";
import { keyColumns, type EntitySpec, type NamedColumn } from "../spec/entity-spec.js";
import { canonicalText, fromStored } from "../values/canonical.js";
import type { IsoDate } from "../values/column-type.js";
import type { Feed } from "../values/feed.js";
import { joinKeys, type Key } from "./keys.js";
import { dateValue, isCurrent, ofSource, tableColumn, validFrom, versionsDefinition, versionsTable } from "./layout.js";
import { rowIdIn } from "./lines.js";
import { readShape } from "./shape.js";
import { selectList, storedCells } from "./stored-rows.js";

/** For lookups, every version with these columns. For a baseline, just the current ones, of these keys or of all. */
type Wanted = { reads: NamedColumn[] } | { keys: Key[] | null };

/** `undoneFrom` is the first date that is undone, if any is. A version that the scratch database has is left alone. */
export async function copyKeptVersions(
  db: Database,
  scratch: Database,
  spec: EntitySpec,
  { entity, source }: Feed,
  undoneFrom: IsoDate | undefined,
  wanted: Wanted,
): Promise<void> {
  const { dialect } = db;
  const shape = (await readShape(db, "ods", entity))!.spec;
  const read = [...keyColumns(spec), ...("reads" in wanted ? wanted.reads : [])];
  const values = [...new Map(read.map((column) => [column.sqlName, column])).values()];
  const lineage = versionsDefinition(scratch.dialect, spec).columns.filter(({ name }) => name.startsWith("_"));
  const columns = [
    ...values.map((each) => exactColumn(scratch.dialect, tableColumn(scratch.dialect, spec, each))),
    ...lineage,
  ];
  const names = identifiers(columns.map(({ name }) => name));
  const endAt = columns.findIndex(({ name }) => name === "_valid_to");

  const keys = "keys" in wanted ? wanted.keys : null;
  const cut = undoneFrom && dateValue(dialect, undoneFrom);
  const cells = [...storedCells(dialect, shape, values), ...lineage.map(({ name }) => sql`t.${identifier(name)}`)];
  const select = sql`select ${selectList(cells)}
    from ${keys ? joinKeys(dialect, shape, keys) : sql`${dialect.table(versionsTable(shape))} as t where 1 = 1`}
    and ${ofSource(source)} and ${cut ? sql`t.${identifier(validFrom(shape))} < ${cut}` : raw("1 = 1")}`;
  // Current and closed versions have an index each.
  const isClosed = sql`_valid_to is not null and ${"keys" in wanted ? sql`_valid_to >= ${cut}` : raw("1 = 1")}`;

  for (const state of shape.mode === "append" ? [isCurrent(shape)] : [isCurrent(shape), isClosed]) {
    for await (const { rows } of db.stream(sql`${select} and ${state}`)) {
      for (const row of rows) {
        // A server, or a narrower column, spells a value in its own way.
        values.forEach((column, at) => (row[at] = canonicalText(column, fromStored(column, row[at]!))));
        if (undoneFrom && (row[endAt] ?? "") >= undoneFrom) row[endAt] = null;
      }
      await scratch.execute(sql`insert or ignore into ${scratch.dialect.table(versionsTable(spec))} (${names}, _row)
        select ${names}, ${rowIdIn()} from ${scratch.dialect.rows(columns, rows)}`);
    }
  }
}
