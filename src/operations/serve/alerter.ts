// Raises alerts and sends them, for all the parts of `serve`.
import { sendOutbox } from "../../alerts/send.js";
import { channelsOf, type Channel } from "../../control/alerts.js";
import { storedCredentials } from "../../control/credentials.js";
import { selectFiles } from "../../control/files.js";
import { selectRuns } from "../../control/job-runs.js";
import type { Home } from "../../home/home.js";
import { distinct, faultOf, type Fault } from "../../intake/fault.js";
import { firstSettling } from "../../intake/neighbours.js";
import { raiseFaults, raiseFromRecords, raiseFromStatus } from "../alerts/notify.js";
import { status } from "../status.js";
import { repeat } from "./repeat.js";
import { noteFaults, type Configuration, type Service } from "./service.js";

const LOOK_EVERY_MS = 1000;
/** Asking the target costs a connection. */
const STATUS_EVERY_MS = 30_000;
/** Files that came together share a message, unless they take longer than this to load. */
const GATHER_MS = 30_000;
const LONGEST_PAUSE_MS = 300_000;

export const alerter: Service = async (serving) => {
  let quietAt = Date.now();
  let asked: { of: Configuration; at: number; faults: Fault[] } | undefined;
  const failing = new Map<Channel, { since: number; retryAt: number; message: string }>();

  async function raise(configuration: Configuration): Promise<void> {
    const { home, specs } = configuration;
    // A fault that has ended must be seen to end, or its next time would pass for the same one.
    const pause = asked?.faults.length ? STATUS_EVERY_MS / 10 : STATUS_EVERY_MS;
    if (asked?.of !== configuration || Date.now() - asked.at > pause) {
      const found = await status(home, specs);
      asked = { of: configuration, at: Date.now(), faults: found.faults };
      raiseFromStatus(home, found);
    }
    const met = [...serving.faults].flatMap(([part, faults]) => (part === "alerts" || part === "jobs" ? [] : faults));
    raiseFaults(home, "files", distinct([...met, ...asked.faults]));
    raiseFaults(home, "jobs", serving.faults.get("jobs") ?? []);
    raiseFromRecords(home, specs);
  }

  /** The longer a channel has been down, the less often it is tried. */
  async function send({ home, specs }: Configuration): Promise<void> {
    const channels = channelsOf(home).filter((channel) => (failing.get(channel)?.retryAt ?? 0) <= Date.now());
    const failures = await sendOutbox(home, specs, channels);
    for (const channel of channels) {
      const failure = failures.find((each) => each.channel === channel);
      const since = failing.get(channel)?.since ?? Date.now();
      const retryAt = Date.now() + Math.min((Date.now() - since) / 2, LONGEST_PAUSE_MS);
      if (failure) failing.set(channel, { since, retryAt, message: failure.message });
      else failing.delete(channel);
    }
    const down = channelsOf(home).flatMap((channel) => failing.get(channel) ?? []);
    noteFaults(
      serving,
      "alerts",
      down.map(({ message }) => ({ kind: "warning", message })),
    );
  }

  // The first look waits for the first listing of the inboxes: what lies there is not late.
  let isFirst = true;
  const looking = repeat(async () => {
    try {
      const configuration = serving.current();
      const isBusy = isFirst || serving.progress.size > 0 || hasFilesInHand(configuration.home);
      isFirst = false;
      if (isBusy && Date.now() - quietAt < GATHER_MS) return LOOK_EVERY_MS;
      quietAt = Date.now();
      await raise(configuration);
      if (!isRefusalFailingRun(configuration.home)) await send(configuration);
    } catch (error) {
      noteFaults(serving, "alerts", [faultOf(error, "Alerts could not be recorded")]);
    }
    return LOOK_EVERY_MS;
  });
  return looking.stop;
};

/** Whether any file is settling, or has been taken and not yet judged. */
function hasFilesInHand(home: Home): boolean {
  const unjudged = "WHERE status = 'held' AND sound IS NULL AND reason IS NULL LIMIT 1";
  return firstSettling(home) !== undefined || selectFiles(home, unjudged).length > 0;
}

/** A refused credential and the run that it is about to fail belong in one message. */
function isRefusalFailingRun(home: Home): boolean {
  const lately = new Date(Date.now() - GATHER_MS).toISOString();
  return (
    storedCredentials(home).some(({ refusedAt }) => refusedAt !== null && refusedAt > lately) &&
    selectRuns(home, "WHERE status = 'running' LIMIT 1").length > 0
  );
}
