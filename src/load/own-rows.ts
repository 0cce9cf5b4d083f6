import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../db/connect.js";
import type { Cell } from "../db/database.js";
import type { Extract } from "../format/extract.js";
import { judgeFile } from "../judge/judge-file.js";
import { selectRows } from "../judge/judged-rows.js";
import { withoutLookups } from "../spec/without-lookups.js";
import type { EntitySpec, LookupSpec } from "../spec/entity-spec.js";
import { openVersions } from "../warehouse/apply.js";
import { readVersions } from "../warehouse/keys.js";
import { versionsDefinition } from "../warehouse/layout.js";
import { createTable, executeAll, inTransaction } from "../warehouse/table-definition.js";
import type { LoadContext } from "./context.js";

type FromFile = (lookup: LookupSpec, keys: string[][]) => Promise<Cell[][]>;

const ALWAYS = "0001-01-01";

/** A self-reference sees rows further down the file. So the file is first loaded, alone, into a scratch database. */
export async function withOwnRows<Result>(
  extract: Extract,
  { read, workFolder }: LoadContext,
  use: (fromFile: FromFile) => Promise<Result>,
): Promise<Result> {
  const spec: EntitySpec = {
    ...withoutLookups(
      extract.spec,
      extract.spec.lookups.map(({ name }) => name),
    ).spec,
    mode: "delta",
    maxRejects: { percent: 100 },
    id: undefined,
  };
  const { entity, source } = extract.manifest;
  mkdirSync(workFolder, { recursive: true });
  const folder = mkdtempSync(join(workFolder, "own-rows-"));
  const db = await connect({ engine: "sqlite", folder }, "ods");
  try {
    const judging = { read, workFolder, loadId: 1, baseline: null, fetchVersions: async () => [], waived: [] };
    await judgeFile({ ...extract, spec }, judging, (_, changes) =>
      inTransaction(db, async () => {
        await executeAll(db, createTable(db.dialect, versionsDefinition(db.dialect, spec)));
        if (!changes) return;
        const rows = { count: changes.opened, blocks: selectRows(changes.rows, "opened"), rowsBefore: 0 };
        await openVersions(db, spec, { spec, madeBy: "gateway" }, { entity, source, id: 1, date: ALWAYS }, rows);
      }),
    );
    return await use(({ reads }, keys) =>
      readVersions(db, { parent: spec, sources: source === null ? null : [source], reads, at: "latest" }, keys),
    );
  } finally {
    await db.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
