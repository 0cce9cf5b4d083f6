// The gateway's own tables in the target: what must commit with rows, or be agreed between gateways.
// This is their shape today. A change here needs a step in migrations.ts, which is what makes them.
import sql, { type Sql } from "sql-template-tag";
import type { Area, TableColumn } from "../db/database.js";
import type { Feed } from "../values/feed.js";
import type { TableDefinition } from "./table-definition.js";

const text = (name: string): TableColumn => ({ name, type: "text" });
const code = (name: string, length = 128): TableColumn => ({ name, type: "text", length, indexed: true });
const integer = (name: string): TableColumn => ({ name, type: "integer" });
const date = (name: string): TableColumn => ({ name, type: "date" });
const timestamp = (name: string): TableColumn => ({ name, type: "timestamp" });
const FEED = [code("entity"), code("source")];

function own(area: Area, name: string, columns: TableColumn[], ...indexed: string[][]): TableDefinition {
  const table = { area, name };
  return { table, columns, indexes: indexed.map((on) => ({ name: `${name}_by_${on.at(-1)}`, table, columns: on })) };
}

export const COUNT_COLUMNS = [
  "received",
  "inserted",
  "updated",
  "unchanged",
  "duplicates",
  "rejected",
  "deleted",
] as const;

/** One row: the target's identity, and how many of the migrations it has had. */
const TARGET = own("ods", "gateway_target", [text("id"), integer("version")]);

const LEDGER = own("ods", "gateway_loads", [
  integer("id"),
  ...FEED,
  date("date"),
  date("date_from"),
  text("file"),
  code("status", 16),
  ...[...COUNT_COLUMNS, "warned", "imported", "current_rows"].map(integer),
  timestamp("started_at"),
  timestamp("finished_at"),
  text("waived"),
  code("file_key", 64),
  code("body_digest", 64),
  code("spec_digest", 64),
  integer("sequence"),
  integer("parts"),
]);

const LEDGER_INDEXES = {
  by_id: ["id"],
  by_file_key: ["file_key"],
  in_order: ["entity", "source", "status", "date", "id"],
  by_body_digest: ["body_digest", "entity", "source", "status"],
};

export const LOADS: TableDefinition = {
  ...LEDGER,
  indexes: Object.entries(LEDGER_INDEXES).map(([name, columns]) => ({
    name: `gateway_loads_${name}`,
    table: LEDGER.table,
    columns,
  })),
};

/** The files of each load that came in parts. A row's `_line` counts on through them. */
export const PARTS = own(
  "ods",
  "gateway_parts",
  [integer("load_id"), integer("part"), text("file"), integer("lines_before")],
  ["load_id"],
);

/** The versions that each load ended, where it was not the first of its date. `_valid_to` gives only the day. */
export const CLOSINGS = own("ods", "gateway_closings", ["load_id", "version_load_id", "version_line"].map(integer), [
  "load_id",
]);

/** What each load's file was like, as JSON that holds no data value. */
export const PROFILES = own(
  "ods",
  "gateway_profiles",
  [integer("load_id"), text("profile"), text("warnings")],
  ["load_id"],
);

export const REJECTS = own(
  "ods",
  "gateway_rejects",
  [integer("load_id"), integer("line"), ...["column_name", "code", "level", "message", "record"].map(text)],
  ["load_id", "line"],
);

/** Each spec that a load has run under, as JSON. */
export const SPECS = own("ods", "gateway_specs", [code("digest", 64), text("spec")], ["digest"]);

/** Dates that an admin has declared will not come. */
export const SKIPS = own(
  "ods",
  "gateway_skips",
  [...FEED, date("date_from"), date("date_to"), text("reason"), text("who"), timestamp("decided_at")],
  ["entity", "source"],
);

/** The same for the numbers of a date. */
export const SKIPPED_NUMBERS = own(
  "ods",
  "gateway_skipped_numbers",
  [
    ...FEED,
    date("date"),
    integer("first_number"),
    integer("last_number"),
    text("reason"),
    text("who"),
    timestamp("decided_at"),
  ],
  ["entity", "source"],
);

/** Each `erase`. `cells` names its keys and columns, as JSON. */
export const ERASURES = own(
  "ods",
  "gateway_erasures",
  [code("id", 64), ...FEED, text("cells"), text("reason"), text("who"), timestamp("decided_at")],
  ["id"],
);

/** The files that `erase` has rewritten. The ledger keeps the digest of each as it came. */
export const REWRITES = own(
  "ods",
  "gateway_rewrites",
  [
    code("file_key", 64),
    code("old_digest", 64),
    code("new_digest", 64),
    text("reason"),
    text("who"),
    timestamp("rewritten_at"),
  ],
  ["file_key", "new_digest"],
);

/** Minted ids, by the digest of their key. No repair deletes one. */
export const IDS = own(
  "ods",
  "gateway_ids",
  [code("feed", 257), code("key_digest", 32), integer("id")],
  ["feed", "key_digest"],
);
export const LAST_IDS = own("ods", "gateway_last_ids", [code("entity"), integer("id")], ["entity"]);

/** The `sql` steps of jobs that have committed here. */
export const JOB_MARKS = own(
  "ods",
  "gateway_job_steps",
  [code("run_key", 64), integer("step"), timestamp("done_at")],
  ["run_key"],
);

/** A large feed's packed baseline: where it ends, and its pages. */
export const PACKS = own(
  "ods",
  "gateway_packs",
  [...FEED, ...["load_id", "weight"].map(integer)],
  ["entity", "source"],
);
export const PACK_PAGES = own(
  "ods",
  "gateway_pack_pages",
  [...FEED, integer("kind"), integer("page_no"), { name: "page", type: "binary", length: 2 ** 20 }],
  ["entity", "source", "page_no"],
);

/** The load whose rows each feed has in its import table. */
export const IMPORTS = own(
  "imp",
  "gateway_imports",
  [...FEED, integer("load_id"), integer("imported")],
  ["entity", "source"],
);

/** The spec that gave each entity's tables their shape, and whether the gateway made them or a DBA did. */
const shapes = (area: Area) => own(area, "gateway_shapes", [code("entity"), text("spec"), text("made_by")], ["entity"]);
export const SHAPES = { ods: shapes("ods"), imp: shapes("imp") };

/** Each area's version row. On SQLite the two are separate files, and each may be lost or restored alone. */
export const VERSIONS = { ods: TARGET, imp: own("imp", "gateway_target", TARGET.columns) };

/** Their rows belong to one load each, by `load_id`, and come and go with it. */
export const OF_A_LOAD = [REJECTS, PARTS, CLOSINGS, PROFILES];

export const WRITTEN_TABLES = [
  LOADS,
  ...OF_A_LOAD,
  SPECS,
  SKIPS,
  SKIPPED_NUMBERS,
  ERASURES,
  REWRITES,
  IDS,
  LAST_IDS,
  PACKS,
  PACK_PAGES,
  JOB_MARKS,
  IMPORTS,
  SHAPES.ods,
  SHAPES.imp,
];

/** The condition that a row of one of these tables is the feed's. */
export function ofFeed({ entity, source }: Feed): Sql {
  return source === null ? sql`entity = ${entity} and source is null` : sql`entity = ${entity} and source = ${source}`;
}

/** Now in UTC, as a timestamp column takes it. */
export function utcNow(): string {
  return new Date().toISOString().replace("T", " ").slice(0, 23);
}
