// Repeats some work for each inbox on its own, so that a slow or silent server holds up no other.
import { faultOf, type Fault } from "../../intake/fault.js";
import type { Inbox } from "../../spec/inbox-settings.js";
import { repeat } from "./repeat.js";
import { noteFaults, type Configuration, type Serving } from "./service.js";

const TICK_MS = 250;
const IDLE_TICK_MS = 1000;

interface InboxTask<Each extends Inbox> {
  inboxesOf(inboxes: Inbox[]): Each[];
  /** The name under which its faults are noted. */
  partOf(inbox: Each): string;
  work(configuration: Configuration, inbox: Each, signal: AbortSignal): Promise<Fault[]>;
  /** From the start of one try to the start of the next. */
  interval(inbox: Each, faults: Fault[]): number;
}

interface LastTry {
  /** Changed settings are tried at once. */
  settings: string;
  dueAt: number;
  running: Promise<void> | null;
}

/** Returns what stops it. */
export function forEachInbox<Each extends Inbox>(serving: Serving, task: InboxTask<Each>): () => Promise<void> {
  const stopping = new AbortController();
  const tries = new Map<string, LastTry>();

  async function attempt(configuration: Configuration, inbox: Each, state: LastTry): Promise<void> {
    const startedAt = performance.now();
    const faults = await task.work(configuration, inbox, stopping.signal).catch((error) => [faultOf(error)]);
    if (!stopping.signal.aborted) noteFaults(serving, task.partOf(inbox), faults);
    Object.assign(state, { dueAt: startedAt + task.interval(inbox, faults), running: null });
  }

  const ticking = repeat(async () => {
    const configuration = serving.current();
    const inboxes = task.inboxesOf(configuration.home.settings.inboxes);
    for (const inbox of inboxes) {
      const [last, settings] = [tries.get(task.partOf(inbox)), JSON.stringify(inbox)];
      if (last && (last.running || (last.settings === settings && performance.now() < last.dueAt))) continue;
      const state: LastTry = { settings, dueAt: 0, running: null };
      state.running = attempt(configuration, inbox, state);
      tries.set(task.partOf(inbox), state);
    }
    for (const [part, { running }] of tries) {
      if (running || inboxes.some((inbox) => task.partOf(inbox) === part)) continue;
      noteFaults(serving, part, []);
      tries.delete(part);
    }
    return inboxes.length > 0 ? TICK_MS : IDLE_TICK_MS;
  });

  return async () => {
    await ticking.stop();
    stopping.abort();
    await Promise.all([...tries.values()].flatMap(({ running }) => running ?? []));
  };
}
