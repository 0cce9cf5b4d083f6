// Reads a loaded file again, to get the rows that its load took.
import type { Database } from "../db/database.js";
import type { ExtractFile } from "../format/extract.js";
import { identify } from "../format/identify.js";
import { Fate, setFate } from "../judge/diff/fates.js";
import { judgeFile } from "../judge/judge-file.js";
import { selectRows, type JudgedRows } from "../judge/judged-rows.js";
import { type EntitySpec, findColumn, type NamedColumn, specsOfOne, valueColumns } from "../spec/entity-spec.js";
import type { Feed } from "../values/feed.js";
import { feedName } from "../values/feed.js";
import { readImported } from "../warehouse/import-table.js";
import { openedLines, rejectedLines } from "../warehouse/lines.js";
import { lastLoad, specOfLoad, type Load } from "../warehouse/loads.js";
import { readShape } from "../warehouse/shape.js";
import { inTransaction } from "../warehouse/statements.js";
import type { Target } from "../warehouse/target.js";
import type { LoadContext } from "./context.js";
import { importWriter, inLoadsTransaction } from "./import-writer.js";
import { lenientLookups, withLookups } from "./lookups.js";

/**
 * Calls `use` with a load's rows, judged under the spec that it ran under. Its parents may have changed since,
 * so the rows that it rejected are taken from the record, and not decided again.
 */
async function rejudge<Result>(
  db: Database,
  load: Load,
  file: ExtractFile,
  context: LoadContext,
  use: (rows: JudgedRows, spec: EntitySpec) => Promise<Result>,
): Promise<Result> {
  const recorded = (await specOfLoad(db, load))!;
  const lookups = recorded.lookups.map((lookup) => ({ ...lookup, missing: "allow" as const }));
  // A decimal's precision decides how it is packed, and the tables may have been widened since.
  const now = valueColumns((await readShape(db, "ods", load.entity))?.spec ?? recorded);
  const widened = <Column extends NamedColumn>(column: Column): Column => ({
    ...column,
    precision: column.precision && Math.max(column.precision, findColumn(now, column.sqlName)?.precision ?? 0),
  });
  const [columns, derive] = [recorded.columns.map(widened), recorded.derive.map(widened)];
  const spec: EntitySpec = { ...recorded, columns, derive, lookups, checks: [], maxRejects: { percent: 100 } };
  const { read, workFolder } = context;
  const changed = () =>
    new Error(
      `${file.path} is not the file that was loaded for ${feedName(load)} on ${load.date}. Restore it from a backup.`,
    );
  const { extract } = await identify(file, specsOfOne(spec), read);
  if (!extract) throw changed();

  const asThen = { ...context, lenient: lenientLookups(recorded, load.waived), replaying: load };
  // A self-reference must miss the same rows of the file as it did then.
  const asItRan = { ...extract, spec: { ...recorded, columns, derive } };
  return withLookups(db, asItRan, asThen, ({ fetchVersions }) =>
    judgeFile(
      extract,
      { read, workFolder, loadId: load.id, rowFormat: db.dialect.rowFormat, baseline: null, fetchVersions, waived: [] },
      async (findings, changes) => {
        if (!changes || findings.bodyDigest !== load.bodyDigest) throw changed();
        for await (const lines of rejectedLines(db, load.id))
          for (const line of lines) setFate(changes.rows.fates, line, Fate.dropped);
        return use(changes.rows, spec);
      },
    ),
  );
}

/**
 * Makes a feed's import rows those of its last load, if a crash or a repair has left them otherwise. Without that
 * load's file they are left as they are or, if it is `lost` for good, removed.
 */
export async function restoreImport(
  target: Target,
  feed: Feed,
  fileOf: (load: Load) => ExtractFile | "lost" | null,
  context: LoadContext,
): Promise<void> {
  const { db } = target;
  const imports = await target.imports();
  const writer = importWriter(imports === db ? inLoadsTransaction(db) : target.imports);
  try {
    await inTransaction(db, async () => {
      await db.lock(`feed ${feedName(feed)}`, "exclusive");
      const [shape, load] = [await readShape(db, "ods", feed.entity), await lastLoad(db, feed)];
      if (!shape) return;
      await writer.begin(shape.spec, feed);
      if (load?.id === (await readImported(imports, feed))?.loadId) return;
      const file = load && fileOf(load);
      if (load && !file) return;
      if (!load || !file || file === "lost") await writer.write(null);
      else
        await rejudge(db, load, file, context, async (rows, spec) =>
          writer.write(await importRows(db, load, rows, spec)),
        );
      await writer.commit();
    });
  } finally {
    await writer.end();
  }
}

async function importRows(db: Database, load: Load, rows: JudgedRows, spec: EntitySpec) {
  if (spec.import === "changes") {
    rows.fates.halves.fill(0);
    for await (const lines of openedLines(db, spec, load))
      for (const line of lines) setFate(rows.fates, line, Fate.opened);
  }
  let count = 0;
  for (const block of selectRows(rows, "accepted")) count += block.lines.length;
  return { loadId: load.id, count, spec, rows };
}
