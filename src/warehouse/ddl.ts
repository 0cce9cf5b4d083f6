import type { Area, Database } from "../db/database.js";
import type { Specs } from "../spec/entity-spec.js";
import { SHAPES } from "./own-tables.js";
import { planShape, readShape } from "./shape.js";
import { pendingMigrations } from "./target.js";

/** The statements that the next loads would run to make or change tables, singly and as a script. Nothing is changed. */
export async function pendingChanges(
  connectTo: (area: Area) => Promise<Database>,
  specs: Specs,
): Promise<{ statements: string[]; script: string }> {
  const changes: string[] = [];
  let script = "";
  for (const area of ["ods", "imp"] as const) {
    const db = await connectTo(area);
    try {
      const statements = await pendingMigrations(db, area);
      const recorded = (await db.columnsOf(SHAPES[area].table)) !== null;
      for (const spec of specs.entities.values()) {
        const shape = recorded ? await readShape(db, area, spec.entity) : null;
        statements.push(...(await planShape(db, area, spec, shape)).statements);
      }
      changes.push(...statements.map((statement) => statement.sql));
      script = db.dialect.script(changes);
    } finally {
      await db.close();
    }
  }
  return { statements: changes, script: changes.length > 0 ? script : "-- The tables are up to date." };
}
