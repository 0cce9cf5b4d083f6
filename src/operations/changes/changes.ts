// What a file changed, or would change. The target is only read, so no load has to wait.
import sql from "sql-template-tag";
import { namedFeed, withEntity } from "../../audit/reader.js";
import type { FileRecord } from "../../control/files.js";
import { checkOutput, type Output } from "../../format/output.js";
import type { Home } from "../../home/home.js";
import { withWorkFolder } from "../../intake/work-folder.js";
import { checkUpToDate } from "../../intake/home-target.js";
import { readSettingsOf } from "../../intake/reading.js";
import { withScratch } from "../../load/scratch.js";
import type { Placed } from "../../repair/plan-replace.js";
import type { Specs } from "../../spec/entity-spec.js";
import { readSpecs } from "../../spec/read-specs.js";
import type { IsoDate } from "../../values/column-type.js";
import { UsageError } from "../../values/errors.js";
import { IN_ORDER, inForce, readLoads, type Load } from "../../warehouse/loads.js";
import { planShape, readShape } from "../../warehouse/shape.js";
import { knownFile } from "../files.js";
import { tallyLoads } from "./of-loads.js";
import { tallyWaitingFile, type Trial } from "./of-waiting-file.js";
import { summaryOf, type ChangeSummary } from "./summary.js";
import { startTally } from "./tally.js";
import { writeChanges, type ChangesFormat } from "./write.js";

export interface FileChanges extends ChangeSummary {
  id: number;
  file: string;
  entity: string;
  source: string | null;
  date: IsoDate;
  sequence?: number;
  /** False where this is what the file would change. */
  hasLoaded: boolean;
  /** The load after which the feed is compared. For a replacement, it is the one that is replaced. */
  against: { file: string; date: IsoDate; sequence?: number } | null;
  /** How many of the file's rows are rejected, and so change nothing. */
  rejected: number;
}

/** With `to`, every changed row is written there too. */
export function changes(home: Home, id: string | number, to?: { out: Output; format: ChangesFormat }) {
  if (to) checkOutput(to.out);
  return changesOf(home, readSpecs(home.dir, home.settings), knownFile(home, id), to);
}

export async function changesOf(
  home: Home,
  specs: Specs,
  record: FileRecord,
  to?: { out: Output; format: ChangesFormat },
): Promise<FileChanges> {
  const file = placed(record);
  const { id, name, entity, source, date, sequence } = file;
  return withWorkFolder(home, "changes", (workFolder) =>
    withScratch(workFolder, ({ db: scratch }) =>
      withEntity(home, entity, async (db, shape) => {
        await checkUpToDate(home, db, file);
        const loads = await readLoads(db, sql`${inForce(file)} ${IN_ORDER}`);
        const own = loads.find(({ fileKey }) => fileKey === file.key);
        const spec = own ? shape : namedFeed(specs, entity).spec;
        // This throws where the tables cannot follow the spec.
        if (!own) await planShape(db, "ods", spec, await readShape(db, "ods", entity));
        const context = { specs, read: readSettingsOf(home), workFolder };
        const trial = { home, db, shape, loads, scratch, context, tally: await startTally(scratch, spec) };
        const { against, rejected } = await (own ? tallyOwnLoad(trial, own) : tallyWaitingFile(trial, file));

        if (to) await writeChanges(trial.tally, to.out, to.format);
        return {
          ...{ id, file: name, entity, source, date, sequence: sequence ?? undefined, hasLoaded: !!own },
          against: against ? { file: against.file, date: against.date, sequence: against.sequence ?? undefined } : null,
          rejected,
          ...(await summaryOf(trial.tally)),
        };
      }),
    ),
  );
}

function placed(record: FileRecord): Placed {
  const { id, name, status, entity, date } = record;
  if (status === "arriving")
    throw new UsageError(`File ${id}, ${name}, is still in its inbox. Wait until it is taken.`);
  if (entity === null || date === null)
    throw new UsageError(
      `File ${id}, ${name}, names no feed and date, so it can change nothing. See: gateway show ${id}`,
    );
  return record as Placed;
}

async function tallyOwnLoad(trial: Trial, own: Load) {
  const against = trial.loads[trial.loads.indexOf(own) - 1];
  const { inserted, updated, deleted, rejected } = own.counts;
  if (inserted + updated + deleted > 0) await tallyLoads(trial, trial.tally, { from: against, to: own, weight: 1 });
  return { against, rejected };
}
