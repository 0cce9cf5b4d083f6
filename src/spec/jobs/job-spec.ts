// A checked job with its defaults filled in. Lengths of time are in milliseconds.
import type { Calendar } from "../../calendar/calendar.js";
import type { IsoDate } from "../../values/column-type.js";
import { feedName, type Feed } from "../../values/feed.js";
import type { Specs } from "../entity-spec.js";
import type { Site } from "../sites.js";
import type { Place } from "../store-settings.js";
import type { Engine } from "./sql-text.js";

/** The parameters that every run has. `until` is the day after `to`. */
export const DATE_PARAMETERS = ["date", "from", "to", "until"] as const;
export type Dates = Record<(typeof DATE_PARAMETERS)[number], IsoDate>;

/** Among an Oracle or PostgreSQL procedure's `params`, the OUT cursor that returns its rows. */
export const CURSOR_PARAMETER = "cursor";

/** A database that a job calls. */
export interface Connection {
  name: string;
  engine: Engine;
  /** Null for the target. */
  url: string | null;
  creds?: string;
  site?: Site;
}

export type Command = { sql: string } | { procedure: string; params: string[] };

/** One command on one connection, or on each site. */
export interface Call {
  connections: Connection[];
  command: Command;
  parallel: number;
  timeLimit: number;
}

export interface DownloadStep {
  kind: "download";
  url: string;
  feed: Feed | null;
  creds?: string;
  headers: Record<string, string>;
  timeout: number;
  timeLimit: number;
  unsized: boolean;
}

export interface ExtractStep extends Call {
  kind: "extract";
  feed: Feed;
  to?: Place;
  control?: string;
}

export interface SqlStep extends Call {
  kind: "sql";
}

export interface ExportStep {
  kind: "export";
  feed: Feed;
  changes: boolean;
  /** The credential that holds the receiver's PGP key. */
  encryptTo?: string;
  to: Place;
}

export type Step = DownloadStep | ExtractStep | SqlStep | ExportStep;

/** `HH:mm`. An `until` before `at` is on the next day, unless it counts days from the start, as `+3wd 10:00` does. */
export interface Schedule {
  at: string;
  until: string;
  start?: IsoDate;
}

export interface JobSpec {
  /** In upper case. */
  job: string;
  /** Relative to the home. */
  file: string;
  calendar: Calendar;
  date: "previous" | "today";
  schedule: Schedule | null;
  /** Set where every step is for a feed with an `end`: the last of those. No run is planned after it. */
  end?: IsoDate;
  retryEvery: number;
  retries: number;
  ready: { query: { connection: Connection; sql: string } | null; loaded: Feed[] };
  window: { start: IsoDate; overlapDays: number } | null;
  steps: Step[];
}

export interface Jobs {
  jobs: Map<string, JobSpec>;
  /** Each message starts with its file and line. `job` is null where even that could not be read. */
  broken: { file: string; job: string | null; message: string }[];
}

export function connectionsOf(step: Step): Connection[] {
  return "connections" in step ? step.connections : [];
}

export function hasSites(step: Step): boolean {
  return connectionsOf(step).some((connection) => connection.site);
}

/** The `end` of the feed that a step fetches or exports. A run for a later date passes the step over. */
export function endOf({ entities }: Specs, step: Step): IsoDate | undefined {
  return step.kind === "sql" || !step.feed ? undefined : entities.get(step.feed.entity)?.end;
}

/** What logs and alerts call a step: `extract ACCOUNT`. */
export function stepName(step: Step): string {
  if (step.kind === "sql") return `sql on ${hasSites(step) ? "sites" : step.connections[0]!.name}`;
  return step.feed ? `${step.kind} ${feedName(step.feed)}` : step.kind;
}
