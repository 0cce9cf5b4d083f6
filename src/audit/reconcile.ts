// The archive against the import table, the current rows and the history, by value.
import sql, { join as sqlJoin, type Sql } from "sql-template-tag";
import type { Cell } from "../db/database.js";
import type { Home } from "../home/home.js";
import { withWorkFolder } from "../intake/work-folder.js";
import { withReader } from "../intake/home-target.js";
import { readSettingsOf } from "../intake/reading.js";
import { readAhead } from "../judge/read-ahead/read-ahead.js";
import { withScratch } from "../load/scratch.js";
import type { Specs } from "../spec/entity-spec.js";
import { feedName, type Feed } from "../values/feed.js";
import { groupBy } from "../values/group-by.js";
import { slotInWords } from "../values/slot.js";
import { plural } from "../values/words.js";
import { countImportRows } from "../warehouse/import-table.js";
import { ofSource } from "../warehouse/layout.js";
import type { Load } from "../warehouse/loads.js";
import { comparedColumns, comparison, rowsInOrder } from "./compare.js";
import { expectedImportRows } from "./expected-imports.js";
import { pairRows } from "./pair-rows.js";
import { keepReconciliation, type Reconciliation, type TableRole } from "./reconciliation.js";
import { replayLoads, type Gap, type Replay } from "./replay.js";
import { duplicateKeys, openSnapshot, ledgerFindings, type EntitySnapshot } from "./table-checks.js";

const MOST_SENTENCES = 100;

type Comparison = ReturnType<typeof comparison>;

/** With a null source, every source. The result for a whole entity is kept. */
export function reconcileEntity(home: Home, specs: Specs, asked: Feed): Promise<Reconciliation> {
  return withReader(home, async (db) => {
    const at = new Date().toISOString();
    const { snapshot, findings } = await openSnapshot(home, db, asked);
    const nothing = {
      loads: 0,
      filesRead: 0,
      lastLoadId: null,
      tables: [],
      differingRows: 0,
      differences: [],
      unchecked: [],
    };
    const checked =
      db && snapshot
        ? await withWorkFolder(home, "reconcile", (workFolder) =>
            withScratch(workFolder, ({ db: scratch }) => {
              const context = { specs, read: readSettingsOf(home), readAhead: readAhead(), workFolder };
              return compareAll({ home, db, shape: snapshot.shape, scratch, context }, snapshot, asked, findings);
            }),
          )
        : nothing;
    const status = checked.differingRows + findings.length > 0 ? "differs" : "agrees";
    if (findings.length > MOST_SENTENCES)
      findings.push(`And ${plural(findings.splice(MOST_SENTENCES).length, "more finding")}.`);
    const result = { ...asked, status, at, ...checked, findings } as const;
    if (asked.source === null) keepReconciliation(home, result);
    return result;
  });
}

async function compareAll(
  setting: Omit<Replay, "onLastLoad" | "onFinding">,
  snapshot: EntitySnapshot,
  asked: Feed,
  findings: string[],
) {
  const { db, shape, context } = setting;
  const { loads, importShape } = snapshot;
  const compared = comparison(shape, (context.specs.entities.get(shape.entity) ?? shape).reconcile.by, loads);
  const importColumns = comparedColumns("imp", shape);
  const compareImport = async (expected: AsyncIterable<Cell[][]> | [], where: Sql) =>
    pairRows(
      expected,
      importShape ? rowsInOrder(db, "imp", importShape, importColumns, where) : [],
      compared.pairing("imp"),
    );
  const replay: Replay = {
    ...setting,
    async onLastLoad(load, replayed) {
      const stored = importShape && (await countImportRows(db, importShape, load));
      await compareImport(expectedImportRows(setting.scratch, shape, replayed, stored), ofSource(load.source));
    },
    onFinding: (sentence) => void findings.push(sentence),
  };

  const sources = [...new Set(loads.map((load) => load.source))];
  const gaps = await replayLoads(replay, loads);
  if (sources.length === 0) await compareImport([], ofSource(asked.source));
  else if (shape.sources && asked.source === null)
    await compareImport([], sql`(_source is null or _source not in (${sqlJoin(sources)}))`);
  await compareVersions(replay, compared, asked, gaps);
  await compared.placeInParts(db);

  findings.push(...(await ledgerFindings(db, snapshot, gaps)));
  for (const { load, why } of gaps.filter((gap) => gap.isWrong))
    findings.push(`The file ${load.file} (${feedName(load)}, ${slotInWords(load)}) ${why}. Restore it from a backup.`);
  const roles: TableRole[] = shape.mode === "append" ? ["import", "current"] : ["import", "current", "history"];
  const tables = roles.map((table) => ({ table, measures: compared.totals[table].measures() }));
  for (const { table, measures } of shape.key.length > 0 ? tables.slice(0, 2) : []) {
    // Rows that all equal the archive's repeat no key.
    const stored = compared.found.count === 0 ? "0" : await duplicateKeys(db, snapshot, table, asked.source);
    measures.splice(1, 0, { name: "duplicate keys", archive: "0", stored });
  }
  return {
    loads: loads.length,
    filesRead: loads.length - gaps.length,
    lastLoadId: loads.at(-1)?.id ?? null,
    tables,
    differingRows: compared.found.count,
    differences: compared.found.listed,
    unchecked: uncheckedIn(gaps, loads),
  };
}

async function compareVersions({ db, scratch, shape }: Replay, compared: Comparison, { source }: Feed, gaps: Gap[]) {
  const columns = comparedColumns("ods", shape);
  const adoptedAt = new Map(gaps.map((gap) => [String(gap.load.id), gap.adoptedAt]));
  const [loadAt, endAt] = [columns.length + 1, columns.length + 4];
  const pairing = compared.pairing("ods");
  await pairRows(
    rowsInOrder(scratch, "ods", shape, columns, ofSource(null)),
    rowsInOrder(db, "ods", shape, columns, ofSource(source)),
    {
      ...pairing,
      take(expected, stored) {
        // A version that began and ended among files that are gone has nothing to be compared with.
        const isPastChecking =
          !expected && stored![endAt] !== null && stored![endAt]! <= (adoptedAt.get(stored![loadAt]!) ?? "");
        if (!isPastChecking) pairing.take(expected, stored);
      },
    },
  );
}

/** A sentence for each feed and reason. */
function uncheckedIn(gaps: Gap[], loads: Load[]): string[] {
  const kinds = groupBy(gaps, ({ load, why }) => `${feedName(load)} ${why}`);
  return [...kinds.values()].map((alike) => {
    const [{ load: first, why }, { load: last }] = [alike[0]!, alike.at(-1)!];
    const files =
      alike.length === 1
        ? `The file for ${slotInWords(first)}`
        : `Each of ${alike.length} files for ${slotInWords(first)}..${slotInWords(last)}`;
    const isImported = loads.findLast((load) => load.source === last.source) === last;
    return (
      `${feedName(first)}: ${files} ${why}. The rows from there were counted, but their values were checked only ` +
      `where a later file repeats them${isImported ? ", and the import table was not checked" : ""}.`
    );
  });
}
