// Reads a loaded file again, under the spec that it ran under.
import { createHash } from "node:crypto";
import type { Database } from "../db/database.js";
import { identifyDelivery } from "../format/delivery/identify.js";
import type { Extract, ExtractFile } from "../format/extract.js";
import { Fate, fateOf, newFates, setFate } from "../judge/diff/fates.js";
import { judgeFile, type Judgement } from "../judge/judge-file.js";
import { selectRows } from "../judge/judged-rows.js";
import { type EntitySpec, findColumn, type NamedColumn, specsOfOne, valueColumns } from "../spec/entity-spec.js";
import { feedName } from "../values/feed.js";
import { openBaseline } from "../warehouse/baseline.js";
import { rejectedLines } from "../warehouse/lines.js";
import { specOfLoad, type Load } from "../warehouse/loads.js";
import { readShape } from "../warehouse/shape.js";
import type { LoadContext } from "./context.js";
import { parentsInFile, withLookups } from "./lookups.js";

/** A file that is needed again is gone from the archive, or is not as it was. */
export class ArchiveFault extends Error {}

const changed = (load: Load, { path }: ExtractFile) =>
  new ArchiveFault(
    `${path} is not the file that was loaded for ${feedName(load)} on ${load.date}. Restore it from a backup.`,
  );

async function extractOf(db: Database, load: Load, file: ExtractFile, { read }: LoadContext): Promise<Extract> {
  const recorded = (await specOfLoad(db, load))!;
  // A decimal's precision decides how it is packed, and the tables may have been widened since.
  const now = valueColumns((await readShape(db, "ods", load.entity))?.spec ?? recorded);
  const widened = <Column extends NamedColumn>(column: Column): Column => ({
    ...column,
    precision: column.precision && Math.max(column.precision, findColumn(now, column.sqlName)?.precision ?? 0),
  });
  const spec = { ...recorded, columns: recorded.columns.map(widened), derive: recorded.derive.map(widened) };
  const { extract } = await identifyDelivery(file, specsOfOne(spec), read);
  if (!extract) throw changed(load, file);
  return { ...extract, hasLoadedBefore: true };
}

function checked(judgement: Judgement, load: Load, file: ExtractFile): Judgement {
  if (judgement.findings.bodyDigest === load.bodyDigest) return judgement;
  judgement.close();
  throw changed(load, file);
}

/**
 * The rows of a feed's last load, and the spec that they follow. Its parents may have changed since, so the rows that it
 * rejected are taken from the record, and not decided again.
 */
export async function rejudgeLastLoad(db: Database, load: Load, file: ExtractFile, context: LoadContext) {
  const extract = await extractOf(db, load, file, context);
  const lookups = extract.spec.lookups.map((lookup) => ({ ...lookup, missing: "allow" as const }));
  const spec: EntitySpec = { ...extract.spec, lookups, checks: [], maxRejects: { percent: 100 } };
  const rejected = newFates();
  for await (const lines of rejectedLines(db, load.id))
    for (const line of lines) setFate(rejected, line, Fate.accepted);
  // Only a snapshot needs the current versions, to tell which of them its rejected rows stand for.
  const shape = (await readShape(db, "ods", load.entity))?.spec;
  const baseline = spec.mode === "snapshot" ? await openBaseline(db, spec, load, load, { shape }) : null;

  const parents = { holderOf: () => db, waived: load.waived, asSeenBy: load };
  const judgement = await withLookups(extract, parents, context, ({ fetchVersions }) =>
    judgeFile(
      { ...extract, spec },
      {
        ...context,
        loadId: load.id,
        rowFormat: db.dialect.rowFormat,
        baseline,
        fetchVersions,
        waived: ["mass-delete"],
        wasRejected: (line) => fateOf(rejected, line) !== Fate.dropped,
      },
    ),
  );
  return { ...checked(judgement, load, file), spec };
}

/** Whether a load's rows would have come out otherwise, had its parents' late files come before it. */
export async function differsWithLateParents(db: Database, load: Load, file: ExtractFile, context: LoadContext) {
  const found = await extractOf(db, load, file, context);
  const extract = { ...found, spec: { ...found.spec, maxRejects: { percent: 100 } } };

  async function digestOfRows(withLate: string[]): Promise<string> {
    const parents = { holderOf: () => db, waived: load.waived, asSeenBy: { ...load, withLate } };
    const judgement = await withLookups(extract, parents, context, (lookups) =>
      judgeFile(extract, { ...context, ...lookups, loadId: load.id, baseline: null, waived: [] }),
    );
    const { changes, close } = checked(judgement, load, file);
    try {
      const hash = createHash("sha256");
      for (const { bytes, offsets } of changes ? selectRows(changes.rows, "accepted") : [])
        hash.update(bytes.subarray(0, offsets.at(-1)));
      for (const { line, code, column } of changes?.problems ?? []) hash.update(`${line} ${code} ${column}\n`);
      return hash.digest("hex");
    } finally {
      close();
    }
  }

  const inFile = parentsInFile(found.spec, load.file, context.specs);
  const mayBeLate = found.spec.lookups.flatMap(({ entity }) => (inFile.includes(entity) ? [] : entity));
  return (await digestOfRows([])) !== (await digestOfRows(mayBeLate));
}
