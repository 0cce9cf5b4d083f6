import type { NewAlert } from "../control/alerts.js";
import { storedTokens } from "../control/tokens.js";
import type { Home } from "../home/home.js";
import type { IsoDate } from "../values/column-type.js";
import { expiryOf } from "./from-records.js";

/** One for each token of the API that has expired, or soon will. */
export function tokenAlerts(home: Home, today: IsoDate): NewAlert[] {
  return storedTokens(home).flatMap(({ name, role, entities, expires }) => {
    const expiry = expiryOf(expires, today);
    if (expiry === null) return [];
    const add = `gateway tokens add NEW_NAME --role ${role}${entities ? ` --entities ${entities.join(",")}` : ""}`;
    const text =
      `The token "${name}" ${expiry === "expired" ? "expired" : "expires"} on ${expires}. ` +
      `Give its holder a new one from "${add}", and then run: gateway tokens revoke ${name}`;
    return [{ kind: "token-expires", subject: name, cause: `${name} ${expires}`, text }];
  });
}
