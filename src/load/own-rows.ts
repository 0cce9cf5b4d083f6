import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import sql from "sql-template-tag";
import { connect } from "../db/connect.js";
import type { Database } from "../db/database.js";
import type { Extract } from "../format/extract.js";
import { Fate, fateOf, newFates, setFate } from "../judge/diff/fates.js";
import { judgeFile, modeOf, type Changes, type Lookups } from "../judge/judge-file.js";
import { selectRows, spooledBlocks, type JudgedRows } from "../judge/judged-rows.js";
import type { FetchVersions } from "../judge/rows/lookup.js";
import { rejectsAllowed } from "../judge/verdict.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import { withoutLookups } from "../spec/without-lookups.js";
import { removeTree } from "../system/file-tree.js";
import type { IsoDate } from "../values/column-type.js";
import { FIRST_DATE, LAST_DATE } from "../values/dates.js";
import { Intent, INTENT_WORD, WORDS } from "../values/fingerprint.js";
import { problem, type Problem } from "../values/problem.js";
import { openVersions, type NewVersions } from "../warehouse/apply.js";
import { readVersions } from "../warehouse/keys.js";
import { versionsDefinition } from "../warehouse/layout.js";
import { executeAll, inTransaction } from "../warehouse/statements.js";
import { createTable } from "../warehouse/table-definition.js";
import type { LoadContext } from "./context.js";

/** Each level of rows that drop out costs a reading of the file. */
const MOST_LEVELS = 10;
const ALWAYS = FIRST_DATE;
/** The date under which the scratch table keeps the exceptions. */
const EXCEPTION = LAST_DATE;

/**
 * A snapshot removes every stored row but those whose new row it rejects. Any other file keeps every stored row but
 * those that it deletes.
 */
function exceptionsIn({ spooled, fates }: JudgedRows, isSnapshot: boolean) {
  const rows = { spooled, fates: newFates() };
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

/** Leaves the scratch table with just the rows that this judgement accepted, and its exceptions. */
async function keep(db: Database, { spec, manifest }: Extract, isSnapshot: boolean, changes: Changes | null) {
  const { dialect } = db;
  const definition = versionsDefinition(dialect, spec);
  await inTransaction(db, async () => {
    await db.execute(sql`drop table if exists ${dialect.table(definition.table)}`);
    await executeAll(db, createTable(dialect, { ...definition, indexes: [] }));
    if (!changes) return;
    const open = (date: IsoDate, versions: NewVersions) =>
      openVersions(db, spec, { ...manifest, id: 1, date }, versions);
    await open(ALWAYS, { count: changes.opened, blocks: selectRows(changes.rows, "opened"), rowsBefore: Infinity });
    await open(EXCEPTION, exceptionsIn(changes.rows, isSnapshot));
    // Several rejected rows may have one key.
    await db.execute(dialect.createIndex({ ...definition.indexes[0]!, unique: false }));
  });
}

/** Two judgements of a file that reject the same rows have the same digest. */
function digestOfFates({ spooled, fates }: JudgedRows): string {
  const hash = createHash("sha256");
  for (const { lines } of spooledBlocks(spooled)) hash.update(Uint8Array.from(lines, (line) => fateOf(fates, line)));
  return hash.digest("hex");
}

/**
 * A self-reference sees rows further down the file. So the file is first loaded, alone and without its lookups, into a
 * scratch database. A row that a lookup then rejects is no parent either, so where the file could load without it,
 * this is done again with the lookups until no more rows drop out.
 */
export async function withOwnRows<Result>(
  extract: Extract,
  { read, workFolder }: LoadContext,
  fetchStored: FetchVersions,
  use: (lookups: Lookups) => Promise<Result>,
): Promise<Result> {
  const { entity, mode, lookups } = extract.spec;
  const { source } = extract.manifest;
  const isSnapshot = modeOf(extract) === "snapshot";
  // A check of the whole file must wait until it is known which rows load.
  const checks = extract.spec.checks.filter(({ ofFile }) => !ofFile);
  const whole: EntitySpec = { ...extract.spec, checks, mode: "delta", maxRejects: { percent: 100 }, id: undefined };
  const names = lookups.map(({ name }) => name);
  const alone = withoutLookups(whole, names).spec;
  const mayLoad = (rejected: number, of: number) => rejectsAllowed(extract.spec, { rejected, keyless: 0 }, of);

  mkdirSync(workFolder, { recursive: true });
  const folder = mkdtempSync(join(workFolder, "own-rows-"));
  const db = await connect({ engine: "sqlite", folder }, "ods");

  /** The versions that these keys will have once the file has loaded. */
  const fetchVersions: FetchVersions = async (name, keys) => {
    const { entity: parent, reads } = lookups[names.indexOf(name)]!;
    if (parent !== entity) return fetchStored(name, keys);
    const sources = source === null ? null : [source];
    const found = await readVersions(db, { parent: alone, sources, reads, at: "latest" }, keys);
    const own = found.filter(([, from]) => from === ALWAYS);
    const excepted = new Set(found.filter(([, from]) => from === EXCEPTION).map(([key]) => key));
    const all = isSnapshot && excepted.size === 0 ? [] : await fetchStored(name, keys);
    const stored = all.filter(([key]) => excepted.has(key) === isSnapshot);
    // An appended row never changes.
    return mode === "append" ? [...stored, ...own] : [...own, ...stored];
  };

  let lastDigest = "";
  /** Returns whether the scratch table stands: it agrees with this judgement, or the file cannot load anyway. */
  async function settles(spec: EntitySpec): Promise<boolean> {
    const judging = { read, workFolder, loadId: 1, baseline: null, fetchVersions, waived: [] };
    const { findings, changes, close } = await judgeFile(
      { ...extract, spec, manifest: { ...extract.manifest, isFull: false } },
      judging,
    );
    const { counts } = findings;
    try {
      const isLost = !changes || !counts || !mayLoad(Math.max(1, counts.rejected), counts.received);
      const digest = isLost ? lastDigest : digestOfFates(changes.rows);
      if (spec === whole && digest === lastDigest) return true;
      lastDigest = digest;
      await keep(db, { ...extract, spec }, isSnapshot, changes);
      return isLost;
    } finally {
      close();
    }
  }

  try {
    // The first round finds the rows with a problem of their own, and the last finds none.
    let isSettled = await settles(alone);
    for (let round = 0; !isSettled && round < MOST_LEVELS + 2; round++) isSettled = await settles(whole);
    return await use({ fetchVersions, refusal: isSettled ? undefined : tooDeep(entity) });
  } finally {
    await db.close();
    removeTree(folder);
  }
}

function tooDeep(entity: string): Problem {
  return problem(
    "limit",
    `${entity} looks itself up, and rejected rows take more than ${MOST_LEVELS} levels of other rows with them. ` +
      "Mend the rows that are listed, starting with those that have a problem of their own, and send the file again.",
  );
}
