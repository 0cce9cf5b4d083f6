// What ends a pass: everything that is amiss becomes an alert, and the outbox goes out as one message.
import { credentialAlerts, faultAlerts, fileAlerts, holidayAlerts, tokenAlerts } from "../../alerts/from-records.js";
import { sendOutbox } from "../../alerts/send.js";
import { wallClock, type WallClock } from "../../calendar/clock.js";
import { endCauses, isRaised, raiseAlerts, type NewAlert } from "../../control/alerts.js";
import { statement } from "../../control/control.js";
import type { FileRecord } from "../../control/files.js";
import { nowIn } from "../../home/clock.js";
import type { Home } from "../../home/home.js";
import { faultOf, type Fault } from "../../intake/fault.js";
import type { Specs } from "../../spec/entity-spec.js";
import { DAY_MS } from "../../values/dates.js";
import { feedName } from "../../values/feed.js";
import { plural } from "../../values/words.js";
import { awaitedAlerts, awaitedByFeeds, awaitedInWords } from "../awaited.js";
import { sendEvents } from "../events.js";
import { status, type Status } from "../status.js";
import { idsIn, waitingSets } from "../waiting-sets.js";
import { unusualSummary } from "./unusual-summary.js";

/** What a pass has looked at, and so can tell to be mended. */
export type Scope = "files" | "jobs";

export function raiseFaults(home: Home, scope: Scope, faults: Fault[], { complete = true } = {}): void {
  const alerts = faultAlerts(
    scope,
    faults.map(({ message }) => message),
  );
  raiseAlerts(home, alerts);
  if (complete)
    endCauses(
      home,
      "fault",
      scope,
      alerts.map(({ cause }) => cause),
    );
}

export function raiseFromRecords(home: Home, specs: Specs): void {
  const now = new Date();
  const today = wallClock(now, home.settings.timezone).date;
  raiseAlerts(home, [
    ...deliveryAlerts(home, specs, now),
    ...credentialAlerts(home, today),
    ...tokenAlerts(home, today),
    ...holidayAlerts(home, today),
  ]);
}

/** The files that wait for one part or one number share an alert. */
function deliveryAlerts(home: Home, specs: Specs, now: Date): NewAlert[] {
  const sets = waitingSets(home, specs);
  const awaited = awaitedByFeeds(home, specs, sets);
  const incomplete = new Set(idsIn(sets.filter(({ lack }) => lack)));
  const gaps = new Set(awaited.filter(({ kind, comeAs }) => kind === "number" && !comeAs).map(feedName));
  const isToldOf = ({ id, entity, source }: FileRecord) =>
    incomplete.has(id) || (entity !== null && gaps.has(feedName({ entity, source })));
  return [...fileAlerts(home, specs, now, isToldOf), ...awaitedAlerts(awaited)];
}

/** While the target is away, another home may have loaded or skipped a date, so nothing is called late. */
export function raiseFromStatus(home: Home, { feeds, fromTarget, late: seemingly }: Status): void {
  const late = fromTarget ? seemingly : [];
  const now = nowIn(home);
  for (const { feed, ended } of feeds) if (ended) endCauses(home, "late", feed!, []);
  raiseAlerts(home, isSummaryDue(home, now) ? [...late, summaryOf(home, feeds, now)] : late);
}

function isSummaryDue(home: Home, { date, time }: WallClock): boolean {
  const { summary } = home.settings.alerts;
  return summary !== undefined && time >= summary && !isRaised(home, "summary", date);
}

function summaryOf(home: Home, feeds: Status["feeds"], { date }: WallClock): NewAlert {
  const since = new Date(Date.now() - DAY_MS).toISOString();
  const count = (table: string, at: string, wanted: string) =>
    statement<{ n: number }>(home, `SELECT count(*) AS n FROM ${table} WHERE status = ? AND ${at} > ?`).get(
      wanted,
      since,
    )!.n;
  const troubled = feeds.flatMap(({ feed, late, stale, held, quarantined, awaited = [] }) => {
    const troubles = [
      late && "late",
      stale && "stale",
      held && `${held} held`,
      quarantined && `${quarantined} quarantined`,
      awaited[0] && `waits for ${awaitedInWords(awaited[0])}`,
    ].filter(Boolean);
    return troubles.length > 0 ? [`  ${feed ?? "No known feed"}: ${troubles.join(", ")}`] : [];
  });
  const lines = [
    `In the last 24 hours: ${plural(count("files", "changedAt", "loaded"), "file")} loaded, ` +
      `${plural(count("job_runs", "finishedAt", "done"), "job run")} done, ${count("job_runs", "finishedAt", "failed")} failed.`,
    troubled.length > 0 ? "These feeds need attention:" : "No feed is late, held or quarantined.",
  ];
  return {
    kind: "summary",
    subject: date,
    cause: date,
    text: [...lines, ...troubled, ...unusualSummary(home, since)].join("\n"),
  };
}

/**
 * For a command that makes one pass. `seen` is what it met; `complete` where it would have met any fault there is.
 * An alert or event that cannot be sent is kept, so that is a warning and no fault of the pass.
 */
export async function notify(home: Home, specs: Specs, seen: Fault[], { complete = true } = {}): Promise<Fault[]> {
  try {
    const unsent = await sendEvents(home, specs);
    raiseFaults(home, "files", [...seen, ...unsent], { complete });
    const canBeLate = [...specs.entities.values()].some(({ due }) => due !== null);
    if (canBeLate || home.settings.alerts.summary) raiseFromStatus(home, await status(home, specs));
    raiseFromRecords(home, specs);
    return [...unsent, ...(await sendOutbox(home, specs)).map(({ message }): Fault => ({ kind: "warning", message }))];
  } catch (error) {
    return [faultOf(error, "Alerts could not be recorded")];
  }
}
