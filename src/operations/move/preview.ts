// What a move would do, in words. It changes neither target.
import sql from "sql-template-tag";
import { selectFiles } from "../../control/files.js";
import { connect } from "../../db/connect.js";
import type { Database } from "../../db/database.js";
import type { Home } from "../../home/home.js";
import { addressOf, withLogin } from "../../intake/home-target.js";
import { soundTablesOf } from "../../move/copy-target.js";
import { passwordIn, type Destination } from "../../move/new-settings.js";
import { stateOf } from "../../move/new-target.js";
import { countRows, type EntityTable } from "../../move/tables.js";
import { plural } from "../../values/words.js";
import { definitionIn } from "../../warehouse/layout.js";
import { LOADS } from "../../warehouse/own-tables.js";
import { nameInWords } from "../../warehouse/statements.js";
import { storedColumns } from "../../warehouse/table-definition.js";
import { previewInWords, type Preview } from "../repairs/preview.js";
import { bothHomes, isThereAlready, jobsOnTarget, withOldTarget } from "./targets.js";

export async function previewMove(home: Home, destination: Destination): Promise<Preview> {
  const homes = bothHomes(home, destination);
  const [oldAddress, newAddress] = [addressOf(homes.old), addressOf(homes.new)];

  const to = await withLogin(homes.new, (config) => connect(config, "read"));
  return withOldTarget(homes.old, async (from) => {
    if (await isThereAlready(homes, from, to))
      return previewInWords(`The target is ${newAddress} already.`, { isEmpty: true });
    const entities = await soundTablesOf(from);
    const state = await stateOf(home, from, to, entities);
    const listed: string[] = [];
    for (const { area, spec } of entities) {
      const { table } = definitionIn(area, from.dialect, spec);
      listed.push(`  ${nameInWords(from.dialect, table)}: ${plural(await countRows(from, table), "row")}`);
    }
    const { engine, distributed } = homes.new.settings.target;
    const [password, columns, jobs] = [
      passwordIn(home, destination),
      await usersColumns(from, entities),
      jobsOnTarget(home),
    ];
    const notes = [
      ...listed,
      `  the gateway's own tables, with ${plural(await countRows(from, LOADS.table), "load")}`,
      state === "begun" && "An earlier try has copied some of this, and is carried on.",
      state === "filled" && "Another home has copied this already, so it is only compared.",
      "Files wait meanwhile. The old target is only read, and gateway.yaml changes once every table has been compared.",
      "Tables, views, indexes, triggers and grants of your own are not copied.",
      columns.length > 0 && `Nor are these columns of yours: ${columns.join(", ")}.`,
      engine === "postgres" && !distributed && "The tables will be on one machine. For Citus, add --distributed.",
      password && `The password is kept as the credential ${password.name}, and not in gateway.yaml.`,
      jobs.length > 0 &&
        engine !== homes.old.settings.target.engine &&
        `These jobs run SQL on the target, which must suit the new one: ${jobs.join(", ")}.`,
      (await hasOtherHomes(home, from)) &&
        "Another home loads into the old target. Stop every such gateway, and start none until each has given this command.",
    ].filter((note) => typeof note === "string");
    const summary = `This copies the target from ${oldAddress} to ${newAddress}, and loads there from then on.`;
    return previewInWords(summary, { notes });
  }).finally(() => to.close());
}

async function usersColumns(db: Database, entities: EntityTable[]): Promise<string[]> {
  const { dialect } = db;
  const found: string[] = [];
  for (const { area, spec } of entities) {
    const { table, columns } = definitionIn(area, dialect, spec);
    const own = [dialect.rowIdColumn, ...storedColumns(dialect, columns).map(({ name }) => name)];
    const others = (await db.columnsOf(table))?.filter(({ name }) => !own.includes(name)) ?? [];
    found.push(...others.map(({ name }) => `${nameInWords(dialect, table)}.${name}`));
  }
  return found;
}

/** Going by the last load of each feed. */
async function hasOtherHomes(home: Home, db: Database): Promise<boolean> {
  if (!(await db.columnsOf(LOADS.table))) return false;
  const ledger = db.dialect.table(LOADS.table);
  const lasts = await db.query<{ file_key: string }>(
    sql`select file_key from ${ledger} where id in (select max(id) from ${ledger} group by entity, source)`,
  );
  return lasts.some(({ file_key: key }) => selectFiles(home, "WHERE key = ?", key).length === 0);
}
