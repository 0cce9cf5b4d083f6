// The audit workbook.
import { Readable } from "node:stream";
import sql, { type Sql } from "sql-template-tag";
import type { Database } from "../db/database.js";
import { deliver, type Output } from "../format/output.js";
import type { Home } from "../home/home.js";
import { withReader } from "../intake/home-target.js";
import { feedName } from "../values/feed.js";
import { placeOfLine } from "../values/part-lines.js";
import { compareSlots, slotInWords } from "../values/slot.js";
import { capital, datesInWords, instantInWords, keyInWords, number, withOthers } from "../values/words.js";
import { readLoads, type Load } from "../warehouse/loads.js";
import { COUNT_COLUMNS, LOADS, REJECTS } from "../warehouse/own-tables.js";
import { partsReader } from "../warehouse/parts.js";
import { checkedFigures, verdictOf } from "./checked-figures.js";
import { lastReconciliation, type Reconciliation } from "./reconciliation.js";
import { sheetOf, type SheetCell } from "./sheet.js";

/** A workbook is built in memory, so a sheet stops far short of Excel's 1,048,576 rows. */
const MOST_ROWS = 20_000;
const MOST_REJECT_CHARACTERS = 8_000_000;

export interface ReportSummary {
  loads: number;
  rejects: number;
  /** What the workbook leaves out. Its first sheet says so too. */
  notes: string[];
}

const exact = (count: number | string) => ({ exact: String(count) });
const differs = (row: SheetCell[]) => row.includes("differs");

/** With `only`, just those entities; otherwise `entities` and any other that has loaded. */
export async function writeReport(home: Home, entities: string[], only: boolean, out: Output): Promise<ReportSummary> {
  const notes: string[] = [];
  const { loads, rejects } = await withReader(home, async (db) => {
    if (!db) return { loads: [], rejects: [] };
    await db.begin();
    const wanted = only ? sql`entity = ${entities[0]}` : sql`1 = 1`;
    const newest = await readLoads(db, sql`${wanted} order by id desc ${db.dialect.limit(MOST_ROWS + 1)}`);
    if (newest.splice(MOST_ROWS).length > 0)
      notes.push(`Only the newest ${number(MOST_ROWS)} loads are listed. ods.gateway_loads has them all.`);
    return { loads: newest.reverse(), rejects: await rejectRows(db, wanted, notes) };
  });
  const names = [...new Set([...entities, ...loads.map((load) => load.entity)])].sort();
  const results = names.flatMap((entity) => lastReconciliation(home, entity) ?? []);
  const capped = (what: string, rows: SheetCell[][]) => {
    if (rows.length > MOST_ROWS)
      notes.push(`Only the first ${number(MOST_ROWS)} ${what} are listed. A report of one entity has more room.`);
    return rows.slice(0, MOST_ROWS);
  };
  const [measures, differences] = [
    capped("figures", results.flatMap(measureRows)),
    capped("differences", results.flatMap(differenceRows)),
  ];
  const summary = names.map((entity) =>
    summaryRow(
      entity,
      loads,
      results.find((result) => result.entity === entity),
    ),
  );
  const footer = [[], [`Written ${instantInWords(new Date().toISOString())} UTC`], ...notes.map((note) => [note])];

  const sheets = [
    sheetOf(
      "Summary",
      [
        "Entity",
        "Loads in force",
        "Last date",
        "Rejected rows",
        "Reconciliation",
        "Reconciled (UTC)",
        "Loads since",
        "Notes",
      ],
      [...summary, ...footer],
      differs,
    ),
    sheetOf(
      "Loads",
      [
        "Load",
        "Feed",
        "Date",
        "File",
        "Status",
        ...COUNT_COLUMNS.map(capital),
        "Warned",
        "Approved",
        "Started (UTC)",
        "Finished (UTC)",
      ],
      loads.map(loadRow),
    ),
    sheetOf(
      "Counts",
      [
        "Load",
        "Feed",
        "Date",
        "In the file",
        "Rejected",
        "Duplicates",
        "Accepted",
        "In import",
        "ODS before",
        "Inserted",
        "Deleted",
        "ODS after",
        "Result",
      ],
      countRows(loads),
      differs,
    ),
    sheetOf("Reconciliation", ["Entity", "Table", "Measure", "Archive", "In the table", "Result"], measures, differs),
    sheetOf(
      "Differences",
      ["Feed", "Table", "Key", "What", "Column", "Archive", "In the table", "Date", "File", "Line"],
      differences,
    ),
    sheetOf(
      "Rejects",
      ["Load", "Feed", "Date", "File", "Line", "Level", "Code", "Column", "Message", "Record"],
      rejects,
    ),
  ];
  const { default: writeExcelFile } = await import("write-excel-file/node");
  await deliver(out, Readable.from([await writeExcelFile(sheets, { fontFamily: "Calibri", fontSize: 11 }).toBuffer()]));
  return { loads: loads.length, rejects: rejects.length, notes };
}

function summaryRow(entity: string, all: Load[], result: Reconciliation | undefined): SheetCell[] {
  const loads = all.filter((load) => load.entity === entity && load.status === "loaded");
  return [
    entity,
    exact(loads.length),
    loads.toSorted(compareSlots).map(slotInWords).at(-1) ?? null,
    exact(loads.reduce((sum, load) => sum + load.counts.rejected, 0)),
    result ? verdictOf(result) : "not run",
    result ? instantInWords(result.at) : null,
    result ? exact(loads.filter((load) => load.id > (result.lastLoadId ?? 0)).length) : null,
    result ? [...result.findings, ...result.unchecked].join(" ") : `Run: gateway reconcile ${entity}`,
  ];
}

function loadRow(load: Load): SheetCell[] {
  const { id, from, date, sequence, file, parts, status, counts, warned, waived, startedAt, finishedAt } = load;
  const figures = [...COUNT_COLUMNS.map((name) => counts[name]), warned].map(exact);
  const dates = slotInWords({ date: datesInWords(from, date), sequence });
  return [
    id,
    feedName(load),
    dates,
    withOthers(file, parts ?? 1),
    status,
    ...figures,
    waived.join(", "),
    instantInWords(startedAt),
    instantInWords(finishedAt),
  ];
}

/** Follows each load's rows from the file, through the import table, to the feed's current rows. */
function countRows(loads: Load[]): SheetCell[][] {
  const current = new Map<string, number>();
  return loads
    .filter((load) => load.status === "loaded")
    .map((load) => {
      const { counts, imported, currentRows } = load;
      const { received, rejected, duplicates, inserted, updated, unchanged, deleted } = counts;
      const before = current.get(feedName(load)) ?? (loads.length < MOST_ROWS ? 0 : currentRows - inserted + deleted);
      current.set(feedName(load), currentRows);
      const accepted = received - rejected - duplicates;
      // A delta's deletions are rows of its file, and with `import: changes` only changed rows are imported.
      const addsUp =
        [0, deleted].includes(accepted - inserted - updated - unchanged) &&
        [accepted, inserted + updated].includes(imported) &&
        before + inserted - deleted === currentRows;
      const figures = [received, rejected, duplicates, accepted, imported, before, inserted, deleted, currentRows];
      return [load.id, feedName(load), slotInWords(load), ...figures.map(exact), addsUp ? "agrees" : "differs"];
    });
}

function measureRows(result: Reconciliation): SheetCell[][] {
  return checkedFigures(result)
    .flatMap(({ figures }) => figures)
    .map(({ table, name, archive, stored, finding }) => [
      ...[result.entity, table, name],
      ...[archive === null ? null : exact(archive), exact(stored), finding],
    ]);
}

function differenceRows({ entity, differences }: Reconciliation): SheetCell[][] {
  return differences.flatMap(({ source, table, key, kind, columns, file, line, ...slot }) =>
    (columns.length > 0 ? columns : [{ column: null, archive: null, stored: null }]).map(
      ({ column, archive, stored }) => [
        ...[feedName({ entity, source }), table, keyInWords(key), kind, column, archive, stored],
        ...[slotInWords(slot) || null, file, line],
      ],
    ),
  );
}

/** Where a reject's file is in its row. Its line follows. */
const FILE_CELL = 3;

/** The problems of the loads in force, the newest load first. */
async function rejectRows(db: Database, wanted: Sql, notes: string[]): Promise<SheetCell[][]> {
  const { dialect } = db;
  const statement = sql`select l.id, l.entity, l.source, l."date", l."sequence", l.parts, l."file", r."line", r."level", r.code, r.column_name, r.message, r.record
    from ${dialect.table(LOADS.table)} as l join ${dialect.table(REJECTS.table)} as r on r.load_id = l.id
    where ${wanted} and l.status = 'loaded' order by l.id desc, r."line" ${dialect.limit(MOST_ROWS + 1)}`;
  const rows: SheetCell[][] = [];
  const inParts: { row: SheetCell[]; id: number; parts: number; line: number }[] = [];
  let characters = 0;
  reading: for await (const batch of db.stream(statement)) {
    for (const [id, entity, source = null, date, sequence, parts, file, line, ...texts] of batch.rows) {
      if (rows.length === MOST_ROWS || characters > MOST_REJECT_CHARACTERS) {
        notes.push(
          `Only the newest ${number(rows.length)} problems of rows are listed. ods.gateway_rejects has them all.`,
        );
        break reading;
      }
      characters += texts.join("").length;
      const slot = slotInWords({ date: date!, sequence: sequence == null ? null : Number(sequence) });
      const row = [Number(id), feedName({ entity: entity!, source }), slot, file!, Number(line), ...texts];
      rows.push(row);
      if (parts != null) inParts.push({ row, id: Number(id), parts: Number(parts), line: Number(line) });
    }
  }
  const partsIn = partsReader(db);
  for (const { row, line, ...load } of inParts) {
    const place = placeOfLine(await partsIn(load), line);
    if (place.file) row.splice(FILE_CELL, 2, place.file, place.line);
  }
  return rows;
}
