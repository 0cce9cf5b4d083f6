// Whether those whom a spec's `notify` and the `events` hook name can be reached.
import type { Home } from "../../home/home.js";
import type { Specs } from "../../spec/entity-spec.js";
import { plural } from "../../values/words.js";
import { unsentEvents } from "../events.js";

export function notifyWarnings({ settings }: Home, { entities }: Specs): string[] {
  const notifying = settings.alerts.email ? [] : [...entities.values()].filter(({ notify }) => notify);
  return notifying.map(({ file }) => `${file} has "notify", and no mail is sent. Add alerts.email to gateway.yaml.`);
}

export function eventWarnings(home: Home): string[] {
  const { count, failure } = unsentEvents(home);
  const advice = failure ? `${failure.replace(/\.$/, "")}. Mend the hook, or events.url in gateway.yaml. ` : "";
  return count > 0
    ? [`${plural(count, "event")} not yet sent. ${advice}"gateway run" and "gateway serve" send them.`]
    : [];
}
