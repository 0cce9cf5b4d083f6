// Every version of one key.
import sql, { raw } from "sql-template-tag";
import { fileByKey } from "../control/files.js";
import type { Cell, Database } from "../db/database.js";
import type { Home } from "../home/home.js";
import { columnRules } from "../judge/rows/column-rules.js";
import { keyColumns, type ColumnSpec, type EntitySpec, type Specs } from "../spec/entity-spec.js";
import { sqlName } from "../spec/sql-name.js";
import { canonicalText } from "../values/canonical.js";
import type { IsoDate } from "../values/column-type.js";
import { UsageError } from "../values/errors.js";
import type { Feed } from "../values/feed.js";
import type { VersionId } from "../values/fingerprint.js";
import { valueParser } from "../values/parse.js";
import { placeOfLine } from "../values/part-lines.js";
import { Refusal } from "../values/problem.js";
import { closersOf } from "../warehouse/closings.js";
import { joinKeys, type Key } from "../warehouse/keys.js";
import { isCurrent, ofSource } from "../warehouse/layout.js";
import { IN_ORDER, inForce, readLoads, type Load } from "../warehouse/loads.js";
import { partsReader } from "../warehouse/parts.js";
import { readPositions } from "../warehouse/positions.js";
import { selectList, storedCells, validity } from "../warehouse/stored-rows.js";
import { comparedColumns } from "./compare.js";
import { namedFeed, withEntity } from "./reader.js";
import { canonicalCell } from "./spell.js";

export interface KeyEvent {
  entity: string;
  source: string | null;
  key: Record<string, Cell>;
  change: "inserted" | "updated" | "deleted";
  /** When it took effect, and when the version ended. */
  validFrom: IsoDate;
  validTo: IsoDate | null;
  /** By column, in canonical text. Null for a deletion. */
  values: Record<string, Cell> | null;
  /** For an update. */
  changed: { column: string; from: Cell; to: Cell }[];
  /** The number of its file, where the feed has several a date. */
  sequence?: number;
  /** For a delivery in parts, the part. */
  file: string | null;
  /** Null for a file that another home loaded. */
  fileId: number | null;
  line: number | null;
}

/** Oldest first, a source at a time. `typed` are the key's values in its order, or `COLUMN=VALUE` in any. */
export function keyHistory(home: Home, specs: Specs, feed: string, typed: string[]): Promise<KeyEvent[]> {
  const { spec, source } = namedFeed(specs, feed);
  if (spec.key.length === 0)
    throw new UsageError(`${spec.entity} has no key, so its rows have no history. Find them with "gateway query".`);
  return withEntity(home, spec.entity, async (db, shape) => {
    const columns = keyColumns(shape).map((column) => {
      const today = spec.columns.find(({ sqlName }) => sqlName === column.sqlName);
      return today?.type === column.type ? { ...today, scale: column.scale, precision: column.precision } : column;
    });
    const feeds = source === null ? await readPositions(db, { entity: spec.entity }) : [{ source }];
    const sources = feeds.map((feed) => feed.source).sort();
    for (const key of keysMeant(spec, columns, typed)) {
      const events: KeyEvent[] = [];
      for (const each of sources) {
        const versions = await versionsOf(db, shape, each, key);
        if (versions.length === 0) continue;
        const origins = await originsOf(home, db, { entity: spec.entity, source: each }, versions);
        events.push(...eventsOf(shape, each, versions, origins));
      }
      if (events.length > 0) return events;
    }
    return [];
  });
}

/** The key as it is stored, and then as a file would write it: with the column's format, junk and codes. */
export function keysMeant(spec: EntitySpec, columns: ColumnSpec[], typed: string[]): Key[] {
  const names = columns.map(({ name }) => name);
  const parts = typed.length === 1 && columns.length > 1 ? typed[0]!.split(typed[0]!.includes("|") ? "|" : ",") : typed;
  if (parts.length !== columns.length)
    throw new UsageError(`The key of ${spec.entity} is ${names.join(", ")}. Give a value for each, in that order.`);
  const named = new Map(
    parts.map((part) => [sqlName(/^([^=]*)=/.exec(part)?.[1] ?? ""), part.slice(part.indexOf("=") + 1)]),
  );
  const texts = columns.every((column) => named.has(column.sqlName))
    ? columns.map((column) => named.get(column.sqlName)!)
    : parts;

  const readings = columns.map((column, at) => {
    const { type, precision, scale } = column;
    const text = texts[at]!.trim();
    const anyValue = {
      ...column,
      min: undefined,
      max: undefined,
      values: undefined,
      pattern: undefined,
      length: undefined,
    };
    const values = [
      text === "" ? null : valueParser({ type, precision, scale })(text),
      columnRules(spec, anyValue, "2000-01-01")(text),
    ];
    const sound = values.flatMap((value) =>
      value === null || value instanceof Refusal ? [] : canonicalText(column, value)!,
    );
    if (sound.length === 0) throw new UsageError(`${column.name}: ${(values[1] as Refusal).message}`);
    return sound;
  });
  return [readings.map((sound) => sound[0]!), readings.map((sound) => sound.at(-1)!)];
}

/** Each is its first date, its end, its load, its line and its values. */
async function versionsOf(db: Database, shape: EntitySpec, source: Cell, key: Key): Promise<Cell[][]> {
  const cells = selectList([
    ...validity(shape),
    raw("t._load_id"),
    raw("t._line"),
    ...storedCells(db.dialect, shape, comparedColumns("ods", shape)),
  ]);
  const common = sql`select ${cells} from ${joinKeys(db.dialect, shape, [key])} and ${ofSource(source)}`;
  const versions: Cell[][] = [];
  // Current and closed versions have an index each.
  for (const state of [isCurrent(shape), ...(shape.mode === "append" ? [] : [sql`_valid_to is not null`])])
    for await (const { rows } of db.stream(sql`${common} and ${state}`)) versions.push(...rows);
  return versions.sort((a, b) => a[0]!.localeCompare(b[0]!) || Number(a[2]) - Number(b[2]));
}

interface Origin {
  loadId?: number;
  place: Pick<KeyEvent, "sequence" | "file" | "fileId" | "line">;
}

/** For each version, where it came from and what ended it. It reads only the loads of the dates that they span. */
async function originsOf(
  home: Home,
  db: Database,
  feed: Feed,
  versions: Cell[][],
): Promise<Record<"opened" | "ended", Origin>[]> {
  const [from, validTo] = versions.at(-1)!;
  const loads = await readLoads(
    db,
    sql`${inForce(feed)} and "date" between ${versions[0]![0]} and ${validTo ?? from} ${IN_ORDER}`,
  );
  const byId = new Map(loads.map((load) => [load.id, load]));
  const firstOfDate = new Map(loads.toReversed().map((load) => [load.date, load]));
  const ids = versions.map(([, , loadId, line]): VersionId => [Number(loadId), Number(line)]);
  const closers = firstOfDate.size < loads.length ? await closersOf(db, loads, ids) : new Map<string, number>();

  const partsIn = partsReader(db);

  async function originIn(load: Load | undefined, line: number | null): Promise<Origin> {
    if (!load) return { place: { file: null, fileId: null, line } };
    const inPart = line === null ? { line } : placeOfLine(await partsIn(load), line);
    const fileId = fileByKey(home, load.fileKey)?.id ?? null;
    const place = { ...(load.sequence !== null && { sequence: load.sequence }), file: load.file, fileId, ...inPart };
    return { loadId: load.id, place };
  }

  const origins = [];
  for (const [at, [loadId, line]] of ids.entries()) {
    const closer = byId.get(closers.get(`${loadId} ${line}`) ?? 0) ?? firstOfDate.get(versions[at]![1] ?? "");
    origins.push({ opened: await originIn(byId.get(loadId), line), ended: await originIn(closer, null) });
  }
  return origins;
}

function* eventsOf(
  shape: EntitySpec,
  source: Cell,
  versions: Cell[][],
  origins: Record<"opened" | "ended", Origin>[],
): Generator<KeyEvent> {
  const columns = comparedColumns("ods", shape);
  let before: Record<string, Cell> | null = null;
  for (const [at, [from, validTo = null, , , ...cells]] of versions.entries()) {
    const { opened, ended } = origins[at]!;
    const values = Object.fromEntries(columns.map((column, i) => [column.name, canonicalCell(column, cells[i]!)]));
    const about = {
      entity: shape.entity,
      source,
      key: Object.fromEntries(keyColumns(shape).map(({ name }) => [name, values[name]!])),
    };
    const changed = Object.entries(before ?? {}).flatMap(([column, was]) =>
      was === values[column] ? [] : { column, from: was, to: values[column]! },
    );
    yield {
      ...about,
      change: before ? "updated" : "inserted",
      validFrom: from!,
      validTo,
      values,
      changed,
      ...opened.place,
    };
    before = values;
    // A key may be deleted, and come back in a later file of the same date.
    if (validTo === null || (versions[at + 1]?.[0] === validTo && origins[at + 1]!.opened.loadId === ended.loadId))
      continue;
    yield {
      ...about,
      change: "deleted",
      validFrom: validTo,
      validTo: null,
      values: null,
      changed: [],
      ...ended.place,
    };
    before = null;
  }
}
