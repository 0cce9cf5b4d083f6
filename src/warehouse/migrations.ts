// The steps that build the gateway's own tables in the target. An area's version is the number of steps applied.
// A released step never changes, so each spells out its own columns and uses nothing from own-tables.ts.
import sql, { type Sql } from "sql-template-tag";
import type { Area, Dialect, TableColumn } from "../db/database.js";
import { createTable } from "./table-definition.js";

type Migration = (dialect: Dialect) => Sql[];
type Columns = Record<string, Omit<TableColumn, "name">>;

const text = { type: "text" } as const;
const integer = { type: "integer" } as const;
const date = { type: "date" } as const;
const timestamp = { type: "timestamp" } as const;
const code = (length: number) => ({ type: "text", length, indexed: true }) as const;
const feed = { entity: code(128), source: code(128) };

/** Each index is given as its columns. */
function creator(dialect: Dialect, area: Area) {
  return (name: string, columns: Columns, ...indexed: string[][]): Sql[] => {
    const table = { area, name };
    return createTable(dialect, {
      table,
      columns: Object.entries(columns).map(([name, type]) => ({ name, ...type })),
      indexes: indexed.map((on) => ({ name: `${name}_by_${on.at(-1)}`, table, columns: on })),
    });
  };
}

function createOds(dialect: Dialect): Sql[] {
  const create = creator(dialect, "ods");
  const loads: Columns = {
    ...{ id: integer, ...feed, date, date_from: date, file: text, status: code(16) },
    ...{ received: integer, inserted: integer, updated: integer, unchanged: integer, duplicates: integer },
    ...{ rejected: integer, deleted: integer, warned: integer, imported: integer, current_rows: integer },
    ...{ started_at: timestamp, finished_at: timestamp, waived: text },
    ...{ file_key: code(64), body_digest: code(64), spec_digest: code(64) },
  };
  return [
    create("gateway_target", { id: text, version: integer }),
    create("gateway_loads", loads, ["id"], ["entity", "source", "status", "date"], ["file_key"]),
    create(
      "gateway_rejects",
      { load_id: integer, line: integer, column_name: text, code: text, level: text, message: text, record: text },
      ["load_id", "line"],
    ),
    create("gateway_specs", { digest: code(64), spec: text }, ["digest"]),
    create(
      "gateway_skips",
      { ...feed, date_from: date, date_to: date, reason: text, who: text, decided_at: timestamp },
      ["entity", "source"],
    ),
    create("gateway_ids", { feed: code(257), key_digest: code(32), id: integer }, ["feed", "key_digest"]),
    create("gateway_last_ids", { entity: code(128), id: integer }, ["entity"]),
    create("gateway_packs", { ...feed, load_id: integer, weight: integer }, ["entity", "source"]),
    create(
      "gateway_pack_pages",
      { ...feed, kind: integer, page_no: integer, page: { type: "binary", length: 2 ** 20 } },
      ["entity", "source", "page_no"],
    ),
    create("gateway_job_steps", { run_key: code(64), step: integer, done_at: timestamp }, ["run_key"]),
    create("gateway_shapes", { entity: code(128), spec: text, made_by: text }, ["entity"]),
  ].flat();
}

/** Pages are numbered by their load from this step on. A feed's next load packs its baseline again. */
function discardPacks(dialect: Dialect): Sql[] {
  return ["gateway_packs", "gateway_pack_pages"].map(
    (name) => sql`delete from ${dialect.table({ area: "ods", name })}`,
  );
}

/** Deliveries get numbers and parts. The ledger is indexed for a feed that has thousands of loads on a date. */
function addDeliveries(dialect: Dialect): Sql[] {
  const create = creator(dialect, "ods");
  const table = { area: "ods", name: "gateway_loads" } as const;
  const index = (name: string, ...columns: string[]) => ({ name: `gateway_loads_${name}`, table, columns });
  const skipped = { date, first_number: integer, last_number: integer, reason: text, who: text, decided_at: timestamp };
  return [
    ...["sequence", "parts"].map((name) => dialect.addColumn(table, { name, ...integer })),
    dialect.dropIndex(index("by_date")),
    dialect.createIndex(index("in_order", "entity", "source", "status", "date", "id")),
    dialect.createIndex(index("by_body_digest", "body_digest", "entity", "source", "status")),
    create("gateway_parts", { load_id: integer, part: integer, file: text, lines_before: integer }, ["load_id"]),
    create("gateway_closings", { load_id: integer, version_load_id: integer, version_line: integer }, ["load_id"]),
    create("gateway_skipped_numbers", { ...feed, ...skipped }, ["entity", "source"]),
  ].flat();
}

function addProfiles(dialect: Dialect): Sql[] {
  return creator(dialect, "ods")("gateway_profiles", { load_id: integer, profile: text, warnings: text }, ["load_id"]);
}

/** Digests hardly shrink, and trying costs PostgreSQL more than storing them. */
function uncompressPacks(dialect: Dialect): Sql[] {
  return dialect.storeUncompressed({ area: "ods", name: "gateway_pack_pages" }, "page");
}

function addErasures(dialect: Dialect): Sql[] {
  const create = creator(dialect, "ods");
  const by = { reason: text, who: text };
  const digests = { old_digest: code(64), new_digest: code(64) };
  return [
    create("gateway_erasures", { id: code(64), ...feed, cells: text, ...by, decided_at: timestamp }, ["id"]),
    create("gateway_rewrites", { file_key: code(64), ...digests, ...by, rewritten_at: timestamp }, [
      "file_key",
      "new_digest",
    ]),
  ].flat();
}

function createImp(dialect: Dialect): Sql[] {
  const create = creator(dialect, "imp");
  return [
    create("gateway_target", { id: text, version: integer }),
    create("gateway_imports", { ...feed, load_id: integer, imported: integer }, ["entity", "source"]),
    create("gateway_shapes", { entity: code(128), spec: text, made_by: text }, ["entity"]),
  ].flat();
}

export const MIGRATIONS: Record<Area, Migration[]> = {
  ods: [createOds, discardPacks, addDeliveries, addProfiles, uncompressPacks, addErasures],
  imp: [createImp],
};
