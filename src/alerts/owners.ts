// Whom a spec's `notify` adds to the alerts about its feeds.
import { unsentAlerts, type Alert } from "../control/alerts.js";
import { quickTransaction } from "../control/control.js";
import { fileById, sharesOf } from "../control/files.js";
import { addressAlert, UNADDRESSED } from "../control/owner-outbox.js";
import type { Home } from "../home/home.js";
import type { Specs } from "../spec/entity-spec.js";
import { parseFeed } from "../values/feed.js";

/** A file that several entities share has one alert, which concerns them all. */
function entitiesOf(home: Home, { subject, fileId }: Alert): string[] {
  const file = fileId == null ? undefined : fileById(home, fileId);
  const sharers = file?.bundle ? sharesOf(home, file).flatMap(({ entity }) => entity ?? []) : [];
  return [parseFeed(subject).entity, ...sharers];
}

/** An alert about an entity whose spec cannot be read waits until it can. */
export function addressOwnersAlerts(home: Home, { entities, broken }: Specs): void {
  const toldAnyway = home.settings.alerts.email!.to.map((address) => address.toLowerCase());
  const ready = unsentAlerts(home, UNADDRESSED)
    .map((alert) => ({ id: alert.id, about: entitiesOf(home, alert) }))
    .filter(({ about }) => !broken.some(({ entity }) => about.includes(entity ?? "")));
  if (ready.length === 0) return;
  quickTransaction(home, () => {
    for (const { id, about } of ready) {
      const owners = about.flatMap((entity) => entities.get(entity)?.notify?.email ?? []);
      addressAlert(
        home,
        id,
        owners.filter((address) => !toldAnyway.includes(address.toLowerCase())),
      );
    }
  });
}
