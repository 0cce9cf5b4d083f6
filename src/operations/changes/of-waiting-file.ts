// What a file that has not loaded would change. It is loaded into a scratch database, in its place, as a repair would.
import sql, { raw } from "sql-template-tag";
import { canonicalCell } from "../../audit/spell.js";
import type { FileRecord } from "../../control/files.js";
import type { Cell, Database } from "../../db/database.js";
import type { Home } from "../../home/home.js";
import { recognise } from "../../intake/recognise.js";
import { versionBatches } from "../../judge/diff/version-list.js";
import type { LoadContext } from "../../load/context.js";
import { deliveryOf, type Outcome } from "../../load/delivery.js";
import { writeHistory, type History } from "../../load/history.js";
import { judgeLoad } from "../../load/judge-load.js";
import { checkAtHand } from "../../repair/needed-files.js";
import { ownFileOf, type Plan } from "../../repair/plan.js";
import { firstDateUndone, isReplacedBy, type Placed } from "../../repair/plan-replace.js";
import { replayHistory } from "../../repair/replay-history.js";
import { keyColumns } from "../../spec/entity-spec.js";
import { LAST_DATE } from "../../values/dates.js";
import { UsageError } from "../../values/errors.js";
import type { VersionId } from "../../values/fingerprint.js";
import { WAIVABLE_CODES, type Problem } from "../../values/problem.js";
import { compareSlots } from "../../values/slot.js";
import { problemInWords } from "../../values/words.js";
import { readVersions, type Key } from "../../warehouse/keys.js";
import { isCurrent, LINE, LOAD_ID, versionsTable } from "../../warehouse/layout.js";
import { firstRowIdOf, rowIdIn } from "../../warehouse/lines.js";
import { nextLoadId, type Load } from "../../warehouse/loads.js";
import { inTransaction } from "../../warehouse/statements.js";
import { selectList, storedCells } from "../../warehouse/stored-rows.js";
import { tallyLoads, type FeedHistory } from "./of-loads.js";
import type { Tally } from "./tally.js";

export interface Trial extends FeedHistory {
  home: Home;
  scratch: Database;
  context: LoadContext;
  tally: Tally;
}

const ROWS_AT_ONCE = 2000;

/** Tallies the way from the feed as it stood in the file's place to how the file would leave it. */
export async function tallyWaitingFile(trial: Trial, record: Placed): Promise<{ against?: Load; rejected: number }> {
  const { home, db, scratch, context, loads, tally } = trial;
  const repair = { home, specs: context.specs, db };
  const against = loads.findLast((load) => compareSlots(load, record) <= 0);
  const isNext = loads.every((load) => compareSlots(load, record) < 0);
  // Versions are dated by day, so the whole of a date that the feed has passed is undone.
  const from = isNext ? LAST_DATE : firstDateUndone(context.specs, record);
  const kept = loads.findLast(({ date }) => date < from);
  const undone = loads.filter(({ date }) => date >= from);
  if (against && against !== kept) await tallyLoads(trial, tally, { from: kept, to: against, weight: -1 });

  const { entity, source } = record;
  const feed = { entity, source, from, loads: undone, files: [], kept: kept ?? null, keptNeedsFile: false };
  const plan: Plan = { action: "replace", subject: "", feeds: [feed], remade: [], newcomers: [] };
  const { history } = await replayHistory(repair, scratch, plan);
  const firstId = await nextLoadId(scratch);
  const before = undone.filter((load) => compareSlots(load, record) < 0 && !isReplacedBy(repair, record, load));
  const closeKept = (versions: VersionId[]) => tallyClosed(trial, kept!, versions);
  for (const load of before) await loadOnTrial(trial, history, ownFileOf(home, load), firstId, closeKept);
  const outcome = await loadOnTrial(trial, history, record, firstId, closeKept);

  await tallyOpened(trial, firstId);
  return { against, rejected: outcome.counts!.rejected };
}

/** A page at a time, since the tally is written through the same connection. */
async function tallyOpened({ scratch, tally }: Trial, firstId: number): Promise<void> {
  const { spec, columns } = tally;
  const { dialect } = scratch;
  const cells = selectList([...storedCells(dialect, spec, columns), raw("_row")]);
  for (let after = firstRowIdOf(firstId); ;) {
    const page: Cell[][] = [];
    const statement = sql`select ${cells} from ${dialect.table(versionsTable(spec))} as t not indexed
      where _row > ${after} and ${isCurrent(spec)} order by _row ${dialect.limit(ROWS_AT_ONCE)}`;
    for await (const { rows } of scratch.stream(statement)) page.push(...rows);
    if (page.length === 0) return;
    await tally.add(page, 1);
    after = sql`cast(${page.at(-1)!.at(-1)} as integer)`;
  }
}

/** Whatever an admin could approve is waived, and any number of rows may be rejected. */
async function loadOnTrial(
  { home, scratch, context }: Trial,
  history: History,
  record: FileRecord,
  firstId: number,
  onClosed: (versions: VersionId[]) => Promise<void>,
): Promise<Outcome> {
  checkAtHand(home, record);
  const found = await recognise(home, context.specs, record);
  if (!found.extract) throw cannotTell(record, found.problems);
  const extract = { ...found.extract, spec: { ...found.extract.spec, maxRejects: { percent: 100 } } };
  const delivery = deliveryOf(extract, { key: record.key, waived: [...record.waived, ...WAIVABLE_CODES] });
  const loadId = await nextLoadId(scratch);
  const { outcome, accepted, close } = await judgeLoad(history, { delivery }, { loadId }, context);
  try {
    if (!accepted) throw cannotTell(record, outcome.problems);
    await inTransaction(scratch, () => writeHistory(history, accepted));
    for (const versions of versionBatches(accepted.changes.closed, ROWS_AT_ONCE)) {
      const ofTarget = versions.filter(([id]) => id < firstId);
      if (ofTarget.length > 0) await onClosed(ofTarget);
    }
    return outcome;
  } finally {
    close();
  }
}

function cannotTell({ name }: FileRecord, problems: Problem[]): UsageError {
  const first = problems.find(({ level }) => level !== "warn")!;
  return new UsageError(`What ${name} would change cannot be told until this is mended: ${problemInWords(first)}`);
}

/** The scratch database has only the keys of the target's versions, so their values are fetched by those. */
async function tallyClosed({ db, shape, scratch, tally }: Trial, kept: Load, versions: VersionId[]): Promise<void> {
  const { spec, columns } = tally;
  const { dialect } = scratch;
  const key = keyColumns(spec);
  const found = await scratch.query<Record<string, Cell>>(
    sql`select ${selectList(storedCells(dialect, spec, key))} from ${dialect.table(versionsTable(spec))} as t
      where _row in (select ${rowIdIn()} from ${dialect.rows([LOAD_ID, LINE], versions)})`,
  );
  const keys = found.map((row): Key => key.map((column, at) => canonicalCell(column, row[`c${at}`]!)!));
  const at = { date: kept.date };
  const sources = kept.source === null ? null : [kept.source];
  const rows = await readVersions(db, { parent: shape, sources, reads: columns, at }, keys);
  await tally.add(
    rows.map((row) => row.slice(3)),
    -1,
  );
}
