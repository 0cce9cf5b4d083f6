// What would stop the next load, or the readers of its tables, found without writing. Each throws the first fault.
import type { Area, Database, DbErrorKind, TableName } from "../db/database.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { currentView, definitionIn } from "./layout.js";
import { SHAPES, WRITTEN_TABLES } from "./own-tables.js";
import { ADVICE } from "./error-advice.js";
import { altered, planShape, readShape, restrictionsOn } from "./shape.js";
import { nameInWords } from "./statements.js";

async function checkWritable(db: Database, tables: TableName[]): Promise<void> {
  for (const select of db.dialect.writeDenials(tables)) {
    const [row] = await db.query<{ kind: DbErrorKind; name: string }>(select);
    if (row) throw new Error(`The account may not write to ${row.name}. ${ADVICE[row.kind]}`);
  }
}

export function inspectOwnTables(db: Database): Promise<void> {
  return checkWritable(
    db,
    WRITTEN_TABLES.map(({ table }) => table),
  );
}

/** Tables that have yet to be made have no fault. */
export async function inspectTables(db: Database, area: Area, spec: EntitySpec): Promise<void> {
  // The next load makes SQLite's import file again if it is gone.
  if (!(await db.columnsOf(SHAPES[area].table))) return;
  const { statements } = await planShape(db, area, spec, await readShape(db, area, spec.entity));
  const { table } = definitionIn(area, db.dialect, spec);
  if (!(await db.columnsOf(table))) return;
  await checkWritable(db, [table]);
  if (statements.length > 0 && (await restrictionsOn(db, table)).includes("not owner")) {
    throw new Error(
      `${nameInWords(db.dialect, table)} must change to follow ${spec.file}, and the account may not alter it. ` +
        "Have a DBA run what gateway ddl prints.",
    );
  }
  const view = area === "ods" && currentView(spec);
  if (view && !(await db.columnsOf(view))) throw altered(db.dialect, view, spec, "it is gone");
}
