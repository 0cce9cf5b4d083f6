import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../db/connect.js";
import type { Cell } from "../db/database.js";
import type { Extract } from "../format/extract.js";
import { Fate, fateOf, setFate } from "../judge/diff/fates.js";
import { judgeFile } from "../judge/judge-file.js";
import { selectRows, spooledBlocks, type JudgedRows } from "../judge/judged-rows.js";
import type { EntitySpec, LookupSpec } from "../spec/entity-spec.js";
import { withoutLookups } from "../spec/without-lookups.js";
import { FIRST_DATE, LAST_DATE } from "../values/dates.js";
import { Intent, INTENT_WORD, WORDS } from "../values/fingerprint.js";
import { openVersions } from "../warehouse/apply.js";
import { readVersions } from "../warehouse/keys.js";
import { versionsDefinition } from "../warehouse/layout.js";
import { executeAll, inTransaction } from "../warehouse/statements.js";
import { createTable } from "../warehouse/table-definition.js";
import type { LoadContext } from "./context.js";

/** The versions that these keys will have once the file has loaded. */
type WithFile = (lookup: LookupSpec, keys: string[][], readStored: () => Promise<Cell[][]>) => Promise<Cell[][]>;

const ALWAYS = FIRST_DATE;
/** The date under which the scratch table keeps the exceptions. */
const EXCEPTION = LAST_DATE;

/**
 * A snapshot removes every stored row but those whose new row it rejects. Any other file keeps every stored row but
 * those that it deletes.
 */
function exceptionsIn({ spooled, fates }: JudgedRows, isSnapshot: boolean) {
  const rows = { spooled, fates: { halves: new Uint8Array(0) } };
  let count = 0;
  for (const { lines, fingerprints } of spooledBlocks(spooled)) {
    lines.forEach((line, row) => {
      const [fate, intent] = [fateOf(fates, line), fingerprints[row * WORDS + INTENT_WORD]];
      const isRejected = intent === Intent.rejected || fate === Fate.contradicted;
      if (!(isSnapshot ? isRejected : intent === Intent.delete && fate === Fate.accepted)) return;
      setFate(rows.fates, line, Fate.opened);
      count++;
    });
  }
  return { count, blocks: selectRows(rows, "opened"), rowsBefore: Infinity };
}

/** A self-reference sees rows further down the file. So the file is first loaded, alone, into a scratch database. */
export async function withOwnRows<Result>(
  extract: Extract,
  { read, workFolder }: LoadContext,
  use: (withFile: WithFile) => Promise<Result>,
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
  const isSnapshot = extract.spec.mode === "snapshot";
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
        const shape = { spec, madeBy: "gateway" } as const;
        await openVersions(db, spec, shape, { entity, source, id: 1, date: ALWAYS }, rows);
        await openVersions(
          db,
          spec,
          shape,
          { entity, source, id: 1, date: EXCEPTION },
          exceptionsIn(changes.rows, isSnapshot),
        );
      }),
    );
    return await use(async ({ reads }, keys, readStored) => {
      const own = await readVersions(
        db,
        { parent: spec, sources: source === null ? null : [source], reads, at: "latest" },
        keys,
      );
      const excepted = new Set(own.filter(([, from]) => from === EXCEPTION).map(([key]) => key));
      const stored = isSnapshot && excepted.size === 0 ? [] : await readStored();
      return [
        ...own.filter(([, from]) => from === ALWAYS),
        ...stored.filter(([key]) => excepted.has(key) === isSnapshot),
      ];
    });
  } finally {
    await db.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
