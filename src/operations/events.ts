// Posts each decided file's object to the `events` hook. One that is not accepted holds back those after it.
import { quickTransaction } from "../control/control.js";
import { countEvents, markEventSent, oldestEvent } from "../control/event-outbox.js";
import { readFact, writeFact } from "../control/facts.js";
import type { FileRecord } from "../control/files.js";
import { safeMessage } from "../creds/redact.js";
import type { Home } from "../home/home.js";
import { withLock } from "../home/locks.js";
import type { Fault } from "../intake/fault.js";
import type { Specs } from "../spec/entity-spec.js";
import { readSpecs } from "../spec/read-specs.js";
import { viewOf, withoutData } from "./file-view.js";

const LAST_FAILURE = "events";

/** How many events wait, and why the last try failed. */
export function unsentEvents(home: Home): { count: number; failure: string | null } {
  const count = home.settings.events ? countEvents(home) : 0;
  return { count, failure: count > 0 ? readFact<string>(home, LAST_FAILURE) : null };
}

/** Those that cannot be sent are kept, so that is a warning and no fault of the command. */
export async function sendEvents(home: Home, specs?: Specs, signal?: AbortSignal): Promise<Fault[]> {
  if (!home.settings.events || !oldestEvent(home)) return [];
  return withLock(home, "events", async () => {
    const failure = await sendAll(home, specs ?? readSpecs(home.dir, home.settings), signal).then(
      () => null,
      safeMessage,
    );
    quickTransaction(home, () => writeFact(home, LAST_FAILURE, failure));
    if (failure === null) return [];
    return [{ kind: "warning", message: `The gateway cannot send events, and keeps them for later: ${failure}` }];
  });
}

async function sendAll(home: Home, specs: Specs, signal?: AbortSignal): Promise<void> {
  const { postJson } = await import("../http/hook.js");
  for (let event; !signal?.aborted && (event = oldestEvent<FileRecord>(home));) {
    const { id, record, findings } = event;
    const headers = { "gateway-event-id": `${record.key}-${id}` };
    await postJson(home, home.settings.events!, withoutData(specs, viewOf(record, findings)), headers);
    quickTransaction(home, () => markEventSent(home, id));
  }
}
