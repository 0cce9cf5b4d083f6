// Which number, part or marker each feed waits for, and what is said of that.
import type { NewAlert } from "../control/alerts.js";
import { statement } from "../control/control.js";
import { fileById, PLACE_IN_FEED, selectFiles, type FileRecord } from "../control/files.js";
import { sharersOf } from "../format/delivery/shares.js";
import type { Home } from "../home/home.js";
import { inboxSettingsOf } from "../intake/places.js";
import type { Specs } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { feedName, type Feed } from "../values/feed.js";
import { slotInWords } from "../values/slot.js";
import { plural } from "../values/words.js";
import type { Lack, WaitingSet } from "./waiting-sets.js";

/** The object that `status --json` prints. */
export interface AwaitedView extends Lack {
  /** A `number` is a whole delivery that has not loaded. `files` are the rest of one that has begun to come. */
  kind: "number" | "files";
  date: IsoDate | null;
  sequence: number | null;
  /** The first file that waits for it. */
  fileId: number;
  /** How many do. */
  waiting: number;
}

export interface Awaited extends AwaitedView, Feed {
  /** Whether the wait has outlasted the inbox's `stall`. */
  isStalled: boolean;
  /** For a number whose file has come, and has a trouble of its own. */
  comeAs?: Pick<FileRecord, "id" | "status">;
  /** The same for as long as the wait lasts. */
  cause: string;
}

export function awaitedByFeeds(home: Home, specs: Specs, sets: WaitingSet[]): Awaited[] {
  const all = [...awaitedNumbers(home, specs, sets), ...sets.flatMap((set) => awaitedFiles(home, specs, set))];
  return all.sort((a, b) => (a.date ?? "").localeCompare(b.date ?? "") || (a.sequence ?? 0) - (b.sequence ?? 0));
}

function hasStalled(home: Home, file: FileRecord): boolean {
  const { stall } = inboxSettingsOf(home, file) ?? home.settings;
  return (file.sighting?.since ?? Date.parse(file.changedAt)) + stall <= Date.now();
}

/** Once for each entity that has a share in the delivery. */
function awaitedFiles(home: Home, specs: Specs, { first, files, lack }: WaitingSet): Awaited[] {
  if (!lack) return [];
  const { id: fileId, name, source, date, sequence } = first;
  // A file that lacks only its checksum is taken at `stall`, and quarantined.
  const isEndless = lack.parts.length + lack.markers.length > 0 || lack.checksums.length === 0;
  const isStalled = isEndless && files.every((file) => hasStalled(home, file));
  const { key: cause } = files.reduce((a, b) => (b.id < a.id ? b : a));
  const entities = new Set([first.entity, ...sharersOf(name, specs).map(({ entity }) => entity)]);
  const awaited = { kind: "files" as const, date, sequence, ...lack, fileId, waiting: files.length, isStalled, cause };
  return [...entities].map((entity) => ({ ...awaited, entity, source }));
}

/** By each feed's first held file, since the others wait for that. */
function awaitedNumbers(home: Home, specs: Specs, sets: WaitingSet[]): Awaited[] {
  const sql = `SELECT id, entity, source, count(*) AS waiting, min(${PLACE_IN_FEED}),
      findings ->> '$.problems[0].awaited' AS slot
    FROM files JOIN file_findings ON fileId = id WHERE status = 'held' AND sequence IS NOT NULL GROUP BY entity, source`;
  const rows = statement<Feed & { id: number; waiting: number; slot: string | null }>(home, sql).all();
  return rows.flatMap(({ id, entity, source, waiting, slot }): Awaited[] => {
    const [date, number] = slot?.split("#") ?? [];
    if (!date || !number) return [];
    const sequence = Number(number);
    // Nobody knows the date of a running number before it comes.
    const isRunning = specs.entities.get(entity)?.sequence === "running";
    const isAwaited = (file: FileRecord) => file.sequence === sequence && (isRunning || file.date === date);
    const isOwn = (file: FileRecord) => file.entity === entity && file.source === source;
    if (sets.some(({ first, lack }) => lack && isOwn(first) && isAwaited(first))) return [];
    const clause = `WHERE status IN ('arriving', 'quarantined', 'rewound') AND entity = ? AND source IS ? AND sequence = ?
      AND (status = 'arriving' OR path IS NOT NULL) ORDER BY id DESC`;
    const come = selectFiles(home, clause, entity, source, sequence).find(isAwaited);
    return [
      {
        ...{ kind: "number", date, sequence, what: `number ${sequence}`, parts: [], markers: [], checksums: [] },
        ...{ fileId: id, waiting, entity, source, cause: `${feedName({ entity, source })} ${slot}` },
        isStalled: hasStalled(home, fileById(home, id)!),
        ...(come && { comeAs: { id: come.id, status: come.status } }),
      },
    ];
  });
}

export function awaitedView(awaited: Awaited): AwaitedView {
  const { kind, date, sequence, what, parts, markers, checksums, fileId, waiting } = awaited;
  return { kind, date, sequence, what, parts, markers, checksums, fileId, waiting };
}

/** `number 2 of 2026-12-01`, `part 2 of 3 for 2026-12-01`. */
export function awaitedInWords({ kind, what, date, sequence }: AwaitedView): string {
  // A marker's name may give the date already.
  if (date === null || (sequence === null && what.includes(date))) return what;
  return kind === "number" ? `${what} of ${date}` : `${what} for ${slotInWords({ date, sequence })}`;
}

/** What follows "FEED" or "It", with what to do. */
export function waitInWords(awaited: Awaited): string {
  const { kind, fileId, waiting, comeAs } = awaited;
  const [waits, files] = [`waits for ${awaitedInWords(awaited)}`, plural(waiting, "file")];
  if (kind === "files")
    return `${waits}. ${files} of that delivery ${waiting === 1 ? "has" : "have"} come. Have the rest sent. See: gateway show ${fileId}`;
  if (comeAs) return `${waits}, which has come and is ${comeAs.status}. See: gateway show ${comeAs.id}`;
  const skip = `gateway skip ${feedName(awaited)} ${slotInWords(awaited)} --reason "…"`;
  return `${waits}, and holds ${files} until it loads. If it will not come: ${skip}`;
}

/** One for each delivery, however many files and entities it has. A number that was quarantined has its own alert. */
export function awaitedAlerts(all: Awaited[]): NewAlert[] {
  return all
    .filter(({ isStalled, comeAs }) => isStalled && !comeAs)
    .map((awaited) => {
      const [subject, kind] = [
        feedName(awaited),
        awaited.kind === "number" ? ("gap" as const) : ("incomplete" as const),
      ];
      return {
        kind,
        subject,
        cause: awaited.cause,
        text: `${subject} ${waitInWords(awaited)}`,
        fileId: awaited.fileId,
      };
    });
}
