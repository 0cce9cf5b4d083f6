// The target that a home moves to: whether it may be written to, and its tables.
import { isDeepStrictEqual } from "node:util";
import sql from "sql-template-tag";
import { readFact, writeFact } from "../control/facts.js";
import type { Database, TableName } from "../db/database.js";
import type { Home } from "../home/home.js";
import { UsageError } from "../values/errors.js";
import { definitionIn } from "../warehouse/layout.js";
import { nextLoadId, readLoads } from "../warehouse/loads.js";
import { LOADS, SHAPES, WRITTEN_TABLES } from "../warehouse/own-tables.js";
import { alterTables, applyShape, dropTables, planShape, readShape } from "../warehouse/shape.js";
import { executeAll, inTransaction, nameInWords } from "../warehouse/statements.js";
import { targetIdOf } from "../warehouse/target.js";
import { countRows, entityTablesOf, type EntityTable } from "./tables.js";

/** What a home remembers of a target that it has begun to move to. Only there may a move delete rows. */
interface Begun {
  distributed: boolean;
}

const factOf = (id: string) => `move to ${id}`;

const lastInLedger = async (db: Database) =>
  (await db.columnsOf(LOADS.table))
    ? (await readLoads(db, sql`1 = 1 order by id desc ${db.dialect.limit(1)}`))[0]
    : undefined;

/** `begun` by an earlier try at this move, or `filled` by the move of another home that shared the old target. */
type State = "empty" | "begun" | "filled";

/** Throws where `to` holds anything else. */
export async function stateOf(home: Home, from: Database, to: Database, entities: EntityTable[]): Promise<State> {
  const id = await targetIdOf(to);
  const isBegun = id !== null && readFact<Begun>(home, factOf(id)) !== null;
  const last = await lastInLedger(to);
  if (!isBegun && last && last.fileKey === (await lastInLedger(from))?.fileKey) return "filled";
  const inUse = (table: TableName) =>
    new UsageError(
      `The new target is in use: ${nameInWords(to.dialect, table)} has rows that are not from this move. Nothing was ` +
        "changed. Move to an empty database, or give target.schemas in gateway.yaml the names of unused schemas.",
    );

  const made = isBegun ? await entityTablesOf(to) : [];
  const isMade = ({ area, spec }: EntityTable) =>
    made.some((own) => own.area === area && own.spec.entity === spec.entity);
  const mustBeEmpty = [
    ...(isBegun ? [] : WRITTEN_TABLES),
    ...entities.filter((table) => !isMade(table)).map(({ area, spec }) => definitionIn(area, to.dialect, spec)),
  ];
  for (const { table } of mustBeEmpty) if ((await countRows(to, table)) > 0) throw inUse(table);

  // Another home that has loaded there since has taken an id above those that were copied.
  const [original] = last ? await readLoads(from, sql`id = ${last.id}`) : [];
  if (last && original?.fileKey !== last.fileKey) throw inUse(LOADS.table);
  return isBegun ? "begun" : "empty";
}

/** Gives `to` each entity's tables in the shape that they have in `from`, and load ids that follow on from there. */
export async function prepare(home: Home, from: Database, to: Database, entities: EntityTable[]): Promise<void> {
  const fact = factOf((await targetIdOf(to))!);
  const { distributed } = home.settings.target;
  const begun = readFact<Begun>(home, fact);
  for (const made of await entityTablesOf(to)) {
    const isCurrent = begun?.distributed === distributed && entities.some((table) => isDeepStrictEqual(table, made));
    if (!isCurrent) await inTransaction(to, () => takeAway(to, made));
  }
  writeFact(home, fact, { distributed } satisfies Begun);

  const last = (await lastInLedger(from))?.id ?? 0;
  const taken = last > 0 ? await nextLoadId(to) : 0;
  if (taken < last) await executeAll(to, to.dialect.passLoadIds(taken, last));
  for (const { area, spec } of entities)
    await inTransaction(to, async () =>
      applyShape(to, await planShape(to, area, spec, await readShape(to, area, spec.entity))),
    );
}

/** For an entity whose spec has changed since an earlier try. A DBA's tables are only emptied. */
async function takeAway(db: Database, { area, spec }: EntityTable): Promise<void> {
  const { dialect } = db;
  const { madeBy } = (await readShape(db, area, spec.entity))!;
  if (madeBy === "gateway") await alterTables(db, area, spec, dropTables(dialect, area, spec));
  else await db.execute(sql`delete from ${dialect.table(definitionIn(area, dialect, spec).table)}`);
  await db.execute(sql`delete from ${dialect.table(SHAPES[area].table)} where entity = ${spec.entity}`);
}

/** Once the home has moved, a later move must never take that target's rows for its own leftovers. */
export function forgetBegun(home: Home, id: string): void {
  writeFact(home, factOf(id), null);
}
