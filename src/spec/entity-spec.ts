// A checked spec with its defaults filled in. Plain JSON, so that it can cross threads and be recorded with a load.
import type { Calendar } from "../calendar/calendar.js";
import type { ColumnType, IsoDate } from "../values/column-type.js";
import type { Feed } from "../values/feed.js";
import type { SpeltColumn } from "../values/reading.js";
import type { DocumentFormat } from "./document-path.js";
import { sqlName } from "./sql-name.js";

/** A column of the entity's tables. */
export interface NamedColumn extends ColumnType {
  /** As the spec spells it. */
  name: string;
  /** In tables, and for matching: `GICS Sector` is `gics_sector`. */
  sqlName: string;
}

/** A column that files bring. */
export interface ColumnSpec extends NamedColumn, SpeltColumn {
  /** True for every key column. */
  required: boolean;
  /** Set where `erase` takes it. */
  personal?: true;
  /** Other names in a file, as the spec spells them. In specs that older loads recorded, in the form of `sqlName`. */
  aliases: string[];
  strip?: string;
  /** In place of the spec's, in a file whose values have types. No spec states it. */
  nulls?: string[];
  /** A code that maps to null becomes NULL. */
  map?: [from: string, to: string | null][];
  /** Canonical text, like `min`, `max` and `values`. */
  default?: string;
  /** For a date or timestamp, this may be relative to the file's date: `-75y`, `+3m`, `0d`. */
  min?: string;
  max?: string;
  values?: string[];
  pattern?: string;
  since?: IsoDate;
  until?: IsoDate;
  /** The field to take, counted from 1, whatever the file calls it. */
  field?: number;
  /** Fixed-width records: the first character, counted from 1, and how many. */
  position?: { start: number; width: number };
  /** Set where it is on the nearest such line above the row, at this field or else at its `position`. */
  group?: { name: string; field?: number };
  /** JSON and XML: where the value lies, from its record. */
  path?: string;
}

/** What says where a file has a column, whether or not a table keeps it. */
export type FileColumn = Pick<ColumnSpec, "name" | "aliases" | "since" | "until" | "field" | "position">;

/** A column that files may bring, and that is never read. */
export interface IgnoredColumn extends FileColumn {
  /** How many of a row's own columns the spec lists before it. */
  after: number;
}

export interface DerivedSpec extends NamedColumn {
  from: string;
}

export interface LookupSpec {
  name: string;
  entity: string;
  /** The other entity's key columns in its key's order, each with the column of this entity that gives it. */
  on: { theirs: NamedColumn; ours: string }[];
  /** The other entity's columns that expressions read. */
  reads: NamedColumn[];
  /** The file's date, the latest version, or the date in a column. */
  asOf: "file" | "latest" | { column: string };
  when?: string;
  missing: "reject" | "warn" | "allow";
}

export interface CheckSpec {
  name: string;
  when?: string;
  assert: string;
  level: "reject" | "warn";
  /** Set where it is of the whole file, and not of each row. */
  ofFile?: true;
}

/** A count of rows, or a share of them. */
export type Allowance = { rows: number } | { percent: number };

/** Columns are referred to by `sqlName` throughout. */
export interface EntitySpec {
  /** In upper case, like `sources`. */
  entity: string;
  /** The entity's name in the form of `sqlName`. */
  table: string;
  /** The spec's file, relative to the home. */
  file: string;
  mode: "snapshot" | "delta" | "append";
  key: string[];
  columns: ColumnSpec[];
  ignored?: IgnoredColumn[];
  /** In the order written; each may use those before it. */
  derive: DerivedSpec[];
  /** A column's `references` is here too, as a lookup that reads nothing. */
  lookups: LookupSpec[];
  checks: CheckSpec[];
  deleteWhen?: string;
  id?: NamedColumn;
  sources: string[] | null;

  calendar: Calendar;
  /** Set where a date may have several files. */
  sequence?: "daily" | "running" | "any";
  start?: IsoDate;
  end?: IsoDate;
  /** `HH:mm`, with `+3d` or `+3wd` before it where the spec counts days; or null for `never`. */
  due: string | null;

  maxRejects: Allowance;
  maxDeleted: Allowance;
  /** Left out, known damage to a column quarantines a file. */
  unusual?: "warn" | "ignore";
  duplicates: "refuse" | "last";
  extraColumns: "refuse" | "ignore";
  import: "all" | "changes";
  reconcile: { by: string[] };
  /** Who gets the alerts about its feeds, besides the home's own recipients. */
  notify?: { email: string[] };

  /** Left out, files are delimited or fixed-width text, or are known by their first bytes. */
  format?: DocumentFormat;
  /** The name of a converter in gateway.yaml. */
  convert?: string;
  delimiter?: string;
  /** Null for `none`. */
  quote: string | null;
  escape?: string;
  escapeStyle?: "text" | "csv";
  encoding: string;
  /** Set where records have no line ends. Positions then count bytes. */
  recordLength?: number;
  header: boolean;
  /** Excel workbooks: the sheet to read. */
  sheet?: string;
  /** Zip files: the member to read. */
  member?: string;
  /** Which lines are rows. Each is a pattern of a whole line. */
  records?: { path?: string; skip?: string[]; take?: string[]; groups?: Record<string, string> };
  nulls: string[];
  hash: "optional" | "required";
  signedBy?: string;
  /** Set where files have no manifest line. */
  manifest?: {
    name?: string;
    /** In a delta entity: the name of a file that holds the whole set. */
    full?: string;
    header?: string[];
    trailer: string[];
    sidecar?: string;
    checksum?: string;
    done?: string;
    date?: "arrival" | { column: string };
  };
}

/** Every spec of a home. */
export interface Specs {
  /** By entity, parents before the entities that look them up. */
  entities: Map<string, EntitySpec>;
  /** Each message starts with its file and line. `entity` is null where even that could not be read. */
  broken: { file: string; entity: string | null; message: string }[];
}

/** For reading a file under one spec, whatever the home's are. */
export function specsOfOne(spec: EntitySpec): Specs {
  return { entities: new Map([[spec.entity, spec]]), broken: [] };
}

/** The columns that hold a row's values, in table order. */
export function valueColumns(spec: EntitySpec): NamedColumn[] {
  return [...spec.columns, ...spec.derive];
}

/** The columns in the order that the spec lists them, the ignored ones too. */
export function withIgnored<Column>(columns: Column[], ignored: IgnoredColumn[] = []): (Column | IgnoredColumn)[] {
  const after = (count: number) => ignored.filter((column) => column.after === count);
  return [...after(0), ...columns.flatMap((column, at) => [column, ...after(at + 1)])];
}

export function keyColumns(spec: EntitySpec): ColumnSpec[] {
  return spec.key.map((name) => spec.columns.find((column) => column.sqlName === name)!);
}

export function findColumn<Column extends NamedColumn>(columns: Column[], name: string): Column | undefined {
  const wanted = sqlName(name);
  return columns.find((column) => column.sqlName === wanted);
}

export function feedsOfSpec({ entity, sources }: EntitySpec): Feed[] {
  return (sources ?? [null]).map((source) => ({ entity, source }));
}
