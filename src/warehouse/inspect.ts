// What would stop an entity's next load, or its readers, found without writing.
import type { Area, Database, Refusal } from "../db/database.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { currentView, definitionIn } from "./layout.js";
import { IMPORTS, LOADS } from "./own-tables.js";
import { ADVICE } from "./refusals.js";
import { altered, planShape, readShape } from "./shape.js";

/** Throws the first fault that it finds. Tables that have yet to be made have none. */
export async function inspectTables(db: Database, area: Area, spec: EntitySpec): Promise<void> {
  const shape = await readShape(db, area, spec.entity);
  if (!shape) return;
  for (const { table } of [area === "ods" ? LOADS : IMPORTS, definitionIn(area, db.dialect, shape.spec)]) {
    for (const select of db.dialect.writeRefusal(table)) {
      const [row] = await db.query<{ refusal: Refusal }>(select);
      if (row) throw new Error(`The account may not write to ${area}.${table.name}. ${ADVICE[row.refusal]}`);
    }
  }
  await planShape(db, area, spec, shape);
  const view = area === "ods" && currentView(spec);
  if (view && !(await db.columnsOf(view))) throw altered({ table: view }, spec, "it is gone");
}
