// Holds an entity's current rows to the digests that were stored with them. It reads no file, so it is cheap enough to
// do unasked, and it finds a row that was changed, added or deleted by hand.
import sql, { raw } from "sql-template-tag";
import type { Database } from "../db/database.js";
import type { Home } from "../home/home.js";
import { Cells } from "../judge/rows/cells.js";
import { rowHasher } from "../judge/rows/hash-rows.js";
import { putStoredRows } from "../judge/rows/put-stored.js";
import { valueColumns, type EntitySpec } from "../spec/entity-spec.js";
import { newArena } from "../values/arena.js";
import { feedName } from "../values/feed.js";
import { FINGERPRINT_BYTES, VALUES_WORD, WORDS } from "../values/fingerprint.js";
import { bufferOf } from "../values/packed-rows.js";
import { plural } from "../values/words.js";
import { hasPack } from "../warehouse/baseline.js";
import { isCurrent, ofSource, versionsTable } from "../warehouse/layout.js";
import { lastLoad, type Load } from "../warehouse/loads.js";
import { readPack } from "../warehouse/pack-pages.js";
import { readPositions } from "../warehouse/positions.js";
import { lockFeed } from "../warehouse/shape.js";
import { selectList, storedCells } from "../warehouse/stored-rows.js";
import { withEntity } from "./reader.js";

/** A sentence, free of data values, for each feed whose rows are not as its loads left them. */
export function checkDigests(home: Home, entity: string): Promise<{ feed: string; text: string }[]> {
  async function check(db: Database, shape: EntitySpec) {
    const findings = [];
    for (const feed of await readPositions(db, { entity })) {
      // Without a snapshot, a load could commit between the reading of the ledger and that of the rows.
      if (db.dialect.writesLockRowsScanned) await lockFeed(db, feed, "shared");
      const load = await lastLoad(db, feed);
      const finding = load && (await checkFeed(db, shape, load));
      const advice = `"gateway reconcile ${entity}" names the rows, and "gateway rebuild ${entity}" puts them right.`;
      if (finding)
        findings.push({ feed: feedName(feed), text: `${feedName(feed)} was changed by hand: ${finding}. ${advice}` });
    }
    return findings;
  }
  return withEntity(home, entity, check, () => []);
}

async function checkFeed(db: Database, shape: EntitySpec, load: Load): Promise<string | null> {
  const { dialect } = db;
  // Rows without a key have no digest, and are only counted.
  const columns = shape.key.length > 0 ? valueColumns(shape) : [];
  const cells = new Cells(columns);
  const hash = rowHasher(
    cells,
    columns.map(({ sqlName }) => sqlName),
    shape.key,
  );
  const arena = newArena();
  const selected = selectList([...storedCells(dialect, shape, columns), raw(columns.length > 0 ? "t._hash" : "1")]);
  const found = { rows: 0, changed: 0, keySum: 0 };
  for await (const { rows } of db.stream(
    sql`select ${selected} from ${dialect.table(versionsTable(shape))} as t where ${ofSource(load.source)} and ${isCurrent(shape)}`,
  )) {
    found.rows += rows.length;
    if (columns.length === 0) continue;
    arena.used = 0;
    putStoredRows(cells, rows);
    const fingerprints = hash(new Int32Array(rows.length), new Uint8Array(rows.length), arena);
    cells.endBatch();
    found.keySum = addKeys(found.keySum, fingerprints);
    const bytes = bufferOf(fingerprints).subarray(4 * VALUES_WORD);
    const digestOf = (row: number) => bytes.toString("hex", row * FINGERPRINT_BYTES, row * FINGERPRINT_BYTES + 8);
    found.changed += rows.filter((row, at) => row.at(-1) !== digestOf(at)).length;
  }
  if (found.rows !== load.currentRows)
    return `it has ${plural(found.rows, "current row")}, and its last load left ${load.currentRows}`;
  if (found.changed > 0) return `the values of ${plural(found.changed, "current row")} are not those that were loaded`;

  // A version keeps no digest of its key, but a packed baseline does.
  if (!(await hasPack(db, load))) return null;
  let packedSum = 0;
  await readPack(db, load, ({ fingerprints }) => (packedSum = addKeys(packedSum, fingerprints)));
  return packedSum === found.keySum ? null : "a current row no longer has the key that it was loaded with";
}

function addKeys(sum: number, fingerprints: Int32Array): number {
  for (let at = 0; at < fingerprints.length; at += WORDS) sum = (sum + fingerprints[at]!) | 0;
  return sum;
}
