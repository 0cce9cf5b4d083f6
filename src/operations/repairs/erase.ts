// Erases the personal values of some keys: the preview, and the erasure itself.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { keysMeant } from "../../audit/history.js";
import { statement, transaction } from "../../control/control.js";
import { recordDecision } from "../../control/decisions.js";
import { beginErasures } from "../../control/erasures.js";
import { staleExports } from "../../control/exports.js";
import { selectFiles, type FileRecord } from "../../control/files.js";
import { SQLITE_FILES } from "../../db/sqlite/connect.js";
import type { Home } from "../../home/home.js";
import type { Fault } from "../../intake/fault.js";
import { withTarget } from "../../intake/home-target.js";
import { isAtHand } from "../../intake/places.js";
import { eraseRows, eraseTheRest } from "../../repair/erase/erase.js";
import { searchFile } from "../../repair/erase/search-file.js";
import { entitiesReached } from "../../repair/erase/tables.js";
import { checkFeed, type Decider } from "../../repair/named.js";
import { digest, OutOfDate, specOf, type RepairContext } from "../../repair/plan.js";
import { keyColumns, valueColumns, type EntitySpec } from "../../spec/entity-spec.js";
import { erasedWith, personalColumns } from "../../spec/erased-cells.js";
import { readSpecs } from "../../spec/read-specs.js";
import { keyId, keyText, type Erasure } from "../../values/erasure.js";
import { UsageError } from "../../values/errors.js";
import { feedName, parseFeed } from "../../values/feed.js";
import { listed, plural } from "../../values/words.js";
import { readVersions, type Key } from "../../warehouse/keys.js";
import { readPositions } from "../../warehouse/positions.js";
import { readShape } from "../../warehouse/shape.js";
import { sendAllReceipts } from "../receipts.js";
import { exportInWords, touched, type Preview } from "./preview.js";
import { repairing, type RepairListener } from "./repairing.js";

/** As an admin typed it. A key of several columns has `|` or commas between their values. */
export interface EraseRequest {
  action: "erase";
  feed: string;
  keys: string[];
}

const KEYS_A_STATEMENT = 1000;
const UNREAD = "To be rid of such a file, discard it and prune its date.";

export function previewErase(home: Home, request: EraseRequest): Promise<Preview> {
  return repairing(home, (specs) =>
    withTarget(home, async ({ db }) => {
      const context = { home, specs, db };
      const { erasure, spec, unknown } = await planErasure(context, request);
      const records = selectFiles(home, "WHERE entity = ? ORDER BY date, sequence", erasure.entity).filter(
        (record) => (erasure.source ?? record.source) === record.source && isAtHand(home, record),
      );
      const names = valueColumns(spec).flatMap(({ name, sqlName }) => (erasure.columns.includes(sqlName) ? name : []));
      const reached = (await entitiesReached(context, [spec.entity])).map(({ shape }) => shape.entity);
      const others = reached.filter((entity) => entity !== spec.entity);
      const notes = [
        unknown.length > 0 &&
          `No row has ever had the key ${listed(unknown)}. Check for a typing mistake: it would be erased from later files all the same.`,
        others.length > 0 && `What ${others.join(", ")} looked up from these values is erased too.`,
        "Each file that holds the values becomes a plain extract of the same records. So does each later file, after its count and hash are checked.",
        ...(await outOfReach(context, erasure, reached)),
      ];
      return {
        summary: `This erases ${names.join(", ")} for ${plural(erasure.keys.length, "key")} of ${feedName(erasure)}, for good. It cannot be undone.`,
        isEmpty: false,
        files: records.map((record) => touched(home, record, "searched")),
        exports: [],
        notes: notes.filter((note) => note !== false),
        token: digest(erasure),
      };
    }),
  );
}

/** Given a preview's `token`, it refuses to erase anything else than that preview listed. */
export async function erase(home: Home, request: EraseRequest, by: Decider, listener: RepairListener, token?: string) {
  checkReason(by);
  const faults = await repairing(home, (specs) =>
    withTarget(home, async (target): Promise<Fault[]> => {
      const { erasure } = await planErasure({ home, specs, db: target.db }, request);
      if (token !== undefined && token !== digest(erasure)) throw new OutOfDate();
      const subject = `${feedName(erasure)} ${listed(erasure.keys.map(keyInWords))}`;
      transaction(home, () => {
        beginErasures(home, [{ ...erasure, ...by, id: randomUUID(), at: new Date().toISOString() }]);
        recordDecision(home, { ...by, action: "erase", subject, fileId: null });
      });

      const [rewritten, unread]: [FileRecord[], FileRecord[]] = [[], []];
      await eraseRows({ home, specs, target });
      const faults = await eraseTheRest(
        { home, specs, target },
        {
          onProgress: listener.onProgress,
          onRewritten: (record) => rewritten.push(record),
          onUnread: (record) => unread.push(record),
        },
      );
      const keys = plural(erasure.keys.length, "key");
      listener.onNote(`Erased ${keys} of ${feedName(erasure)}, and rewrote ${plural(rewritten.length, "file")}.`);
      if (unread.length > 0) listener.onNote(unreadInWords(unread));
      return faults;
    }),
  );
  return [...faults, ...(await sendAllReceipts(home, readSpecs(home.dir, home.settings)))];
}

export function checkReason({ reason }: Decider): void {
  if (!reason?.trim()) throw new UsageError("Say why the values are erased, with --reason. It is kept with your name.");
}

const keyInWords = (key: Key): string => key.join("|");

async function planErasure(context: RepairContext, request: EraseRequest) {
  const feed = parseFeed(request.feed);
  const spec = specOf(context.specs, feed.entity);
  if (feed.source !== null) checkFeed(context.specs, feed);
  const personal = personalColumns(spec);
  if (personal.length === 0) {
    throw new UsageError(
      `No column of ${spec.entity} is marked as personal, so there is nothing to erase. ` +
        `Put "personal: true" on each such column in ${spec.file}.`,
    );
  }
  const { keys, unknown } = await keysNamed(context, spec, request.keys);
  const { columns } = erasedWith(spec, [{ columns: personal }]);
  const erasure: Erasure = { ...feed, keyColumns: spec.key, keys, columns };
  return { erasure, spec, unknown };
}

/** A key may be typed as it is stored, or as a file writes it. Where those differ, the one that has rows is meant. */
async function keysNamed({ db }: RepairContext, spec: EntitySpec, typed: string[]) {
  const columns = keyColumns(spec);
  const isOneKey = typed.length === columns.length && !typed.some((text) => /[|,]/.test(text));
  const meant = (isOneKey ? [typed] : typed.map((text) => [text])).map((parts) => keysMeant(spec, columns, parts));
  if (meant.length === 0) throw new UsageError(`Give the keys of ${spec.entity} whose values are to be erased.`);

  const parent = (await readShape(db, "ods", spec.entity))?.spec;
  const stored = new Set<Key>();
  const readings = parent?.key.length === columns.length ? meant.flat() : [];
  for (let at = 0; at < readings.length; at += KEYS_A_STATEMENT) {
    const keys = readings.slice(at, at + KEYS_A_STATEMENT);
    for (const [place] of await readVersions(db, { parent: parent!, sources: null, reads: [], at: "always" }, keys))
      stored.add(keys[Number(place)]!);
  }
  const keys = meant.map((each) => each.find((key) => stored.has(key)) ?? each[0]!);
  const texts = keys.map((key) => key.map((text, at) => keyText(columns[at]!, text)));
  return {
    keys: [...new Map(texts.map((key) => [keyId(key), key])).values()],
    unknown: keys.filter((key) => !stored.has(key)).map(keyInWords),
  };
}

const unreadInWords = (records: FileRecord[]): string =>
  `Out of reach, because their rows cannot be told apart: ${listed(records.map(({ id, name }) => `${name} (file ${id})`))}. ${UNREAD}`;

async function outOfReach(context: RepairContext, { entity }: Erasure, reached: string[]): Promise<string[]> {
  const { home, db } = context;
  const doubtful = "WHERE sound IS NULL AND status NOT IN ('arriving', 'loaded') AND coalesce(entity, ?) = ?";
  const unread: FileRecord[] = [];
  for (const record of selectFiles(home, doubtful, entity, entity))
    if (isAtHand(home, record) && !(await searchFile(context, record)).parts) unread.push(record);
  const exports = [];
  for (const each of reached)
    for (const feed of await readPositions(db, { entity: each })) exports.push(...staleExports(home, feed, null));
  const backups = statement(home, "SELECT subject FROM decisions WHERE action = 'backup'").pluck().all() as string[];
  const isServer = home.settings.target.engine !== "sqlite";
  const left = Object.values(SQLITE_FILES).filter((name) => isServer && existsSync(join(home.folders.data, name)));
  const named = (items: string[]) => (items.length > 0 ? ` (${listed(items)})` : "");
  return [
    `Out of reach: the key itself; backups${named(backups)}; exports already sent${named(exports.map(exportInWords))}; ` +
      `files that are still in an inbox, or with their sender${isServer ? "; and the server's own logs, and its old row versions until it reuses their space" : ""}.`,
    ...(unread.length > 0 ? [unreadInWords(unread)] : []),
    ...(left.length > 0 ? [`Out of reach: ${left.join(" and ")} in data/, from before the move. Delete them.`] : []),
  ];
}
