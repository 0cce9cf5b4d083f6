// An onward extract: a feed's rows as of a date, or what has changed.
import { dirname, join, parse, resolve } from "node:path";
import sql from "sql-template-tag";
import { isOnCalendar } from "../calendar/calendar.js";
import { recordExport, type ExportRecord } from "../control/exports.js";
import { encrypterOf } from "../creds/keyring.js";
import type { Database } from "../db/database.js";
import { checkOutput, isFolder, type Output } from "../format/output.js";
import { NeedsQuotes } from "../format/row-text.js";
import { DELIMITERS } from "../format/text/fields.js";
import { writeExtract } from "../format/write.js";
import type { Home } from "../home/home.js";
import { checkUpToDate } from "../intake/home-target.js";
import { readSettingsOf } from "../intake/reading.js";
import { pgpEndingOf } from "../pgp/names.js";
import type { EntitySpec, Specs } from "../spec/entity-spec.js";
import { compareSpecs } from "../spec/spec-change.js";
import { addDays } from "../values/dates.js";
import { UsageError } from "../values/errors.js";
import { feedName, type Feed } from "../values/feed.js";
import { slotInWords, type Slot } from "../values/slot.js";
import { IN_ORDER, inForce, readLoads, type Load } from "../warehouse/loads.js";
import { momentAfter } from "../warehouse/stored-rows.js";
import { numberOfExport, owedSince, sentUpTo } from "./changes.js";
import { writeEncrypted } from "./encrypted-export.js";
import { exportRows } from "./export-rows.js";
import { namedFeed, nothingLoaded, withEntity } from "./reader.js";
import { isTypedExport, writeTypedExport } from "./typed-export.js";

export interface ExportRequest {
  /** `ENTITY@SOURCE`, or `ENTITY`, which gives a file for each source that has loaded. */
  feed: string;
  asOf?: Slot;
  changes?: boolean;
  /** For `changes`: those after this date, whatever has been sent. */
  since?: Slot;
  /** A stream, a folder or a file, in whose name `{source}` may appear. */
  out: Output;
  /** Changes follow on from those last sent under this name. By default it is the folder written to. */
  receiver?: string;
  /** The credential that holds the receiver's PGP key. */
  encryptTo?: string;
  /** Takes a written file on to its receiver, and returns where it went. Only then does it count as sent. */
  send?(file: string): Promise<string>;
}

/** `notes` name the values that would not load back as they are. */
export type Exported = ExportRecord & { notes: string[] };

export function exportEntity(home: Home, specs: Specs, request: ExportRequest): Promise<Exported[]> {
  const { spec: today, source } = namedFeed(specs, request.feed);
  const { entity } = today;
  return withEntity(home, entity, async (db, shape) => {
    // While an entity waits for a rebuild, its rows are still those of the earlier spec.
    const spec = compareSpecs(shape, today).breaking.length > 0 ? shape : today;
    const feeds: Load[][] = [];
    for (const each of source === null ? (spec.sources ?? [null]) : [source]) {
      const feed = { entity, source: each };
      await checkUpToDate(home, db, feed);
      const loads = await readLoads(db, sql`${inForce(feed)} ${IN_ORDER}`);
      if (loads.length > 0 && (!request.asOf || sentUpTo(loads, request.asOf).load)) feeds.push(loads);
    }
    const name = feedName({ entity, source });
    if (feeds.length === 0 && request.asOf)
      throw new UsageError(`${name} has no load on or before ${slotInWords(request.asOf)}.`);
    if (feeds.length === 0) nothingLoaded(name);
    if (feeds.length > 1 && typeof request.out !== "string") {
      throw new UsageError(
        `An extract holds one source, and ${entity} has ${feeds.length}. ` +
          `Name one, as in ${feedName(feeds[0]![0]!)}, or give -o a folder to get a file for each.`,
      );
    }
    const exported = [];
    for (const loads of feeds)
      exported.push(await exportFeed(home, db, { spec, shape, loads, isOneOfMany: feeds.length > 1 }, request));
    return exported;
  });
}

interface FeedToExport {
  spec: EntitySpec;
  shape: EntitySpec;
  /** Those in force, oldest first. */
  loads: Load[];
  isOneOfMany: boolean;
}

async function exportFeed(home: Home, db: Database, feed: FeedToExport, request: ExportRequest): Promise<Exported> {
  const { spec, shape } = feed;
  const { entity, source, date: latest } = feed.loads.at(-1)!;
  const { asOf = { date: latest }, changes = false } = request;
  const last = sentUpTo(feed.loads, asOf).load!;
  const loads = feed.loads.filter((load) => load.id <= last.id);
  // A file never claims a date for which a load may still come, nor one that its own spec would not expect.
  const date = asOf.date <= latest && isOnCalendar(spec.calendar, asOf.date) ? asOf.date : last.date;
  const pathOf = (sequence: number | null) =>
    typeof request.out === "string" ? pathFor(request.out, last, { date, sequence }, { ...feed, ...request }) : null;
  const receiver = request.receiver ?? (typeof request.out === "string" ? dirname(pathOf(null)!) : "");
  const sent = !changes
    ? undefined
    : request.since
      ? sentUpTo(loads, request.since)
      : owedSince(home, receiver, loads, date);
  if (sent && (sent.date > date || (sent.date === date && sent.load === last)))
    throw new UsageError(`${feedName(last)} is exported as of ${date}, so --since must be an earlier date.`);

  const sequence = numberOfExport(spec, last, date, sent);
  // A later export of changes on one date must not write over an earlier one.
  const file = pathOf(changes ? sequence : null);
  const manifest = { entity, source, from: sent && sent.date < date ? addDays(sent.date, 1) : date, date, sequence };
  const at = await momentAfter(db, feed.loads, last, date);
  const since = sent && (await momentAfter(db, feed.loads, sent.load, sent.load?.date ?? sent.date));
  const signingKey = spec.signedBy && readSettingsOf(home).signingKey(spec.signedBy);
  /** With `quote: none`, it takes a separator that no value holds. */
  async function write(out: Output, [delimiter, ...others]: string[]): Promise<{ count: number; notes: string[] }> {
    const { names, rows, notes, unspelt } = exportRows(db, spec, { shape, source, at, since });
    if (typeof out === "string" && isTypedExport(out))
      return writeTypedExport(out, manifest, unspelt, { spec, signingKey });
    return writeExtract(out, manifest, names, rows, { spec, signingKey, delimiter }).then(
      ({ count }) => ({ count, notes: notes() }),
      (error) => (error instanceof NeedsQuotes && others.length > 0 ? write(out, others) : Promise.reject(error)),
    );
  }
  const writeTo = (out: Output) => write(out, spec.delimiter === undefined ? DELIMITERS : [spec.delimiter]);
  const { count, notes } = await (request.encryptTo === undefined
    ? writeTo(file ?? request.out)
    : writeEncrypted(home, file ?? request.out, await encrypterOf(home, request.encryptTo), writeTo));
  const sentTo = file !== null && request.send ? await request.send(file) : file;
  const record = { ...manifest, changes, loadId: last.id, count, file: sentTo, receiver, at: new Date().toISOString() };
  recordExport(home, record);
  return { ...record, notes };
}

function pathFor(
  out: string,
  feed: Feed,
  { date, sequence }: Slot,
  { isOneOfMany, encryptTo }: Pick<FeedToExport & ExportRequest, "isOneOfMany" | "encryptTo">,
): string {
  const stamp = `${date.replaceAll("-", "")}${sequence == null ? "" : `-${sequence}`}`;
  if (isFolder(out))
    return resolve(out, `${feedName(feed).replace("@", "-")}-${stamp}.txt${encryptTo === undefined ? "" : ".pgp"}`);
  if (!out.includes("{source}")) checkOutput(out);
  const ending = pgpEndingOf(out);
  if (encryptTo === undefined && /pgp|gpg/i.test(ending))
    throw new UsageError(`${out} would not be encrypted. Name a key, with --encrypt-to or a step's encryptTo.`);
  const { dir, name, ext } = parse(out.slice(0, out.length - ending.length));
  const pattern = isOneOfMany && !out.includes("{source}") ? join(dir, `${name}-{source}${ext}${ending}`) : out;
  const path = pattern.replaceAll("{source}", () => feed.source ?? "");
  checkOutput(path);
  return resolve(path);
}
