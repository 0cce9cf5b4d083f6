import { tokenAlerts } from "../../alerts/from-records.js";
import type { Home } from "../../home/home.js";
import type { Specs } from "../../spec/entity-spec.js";
import type { IsoDate } from "../../values/column-type.js";
import { listTokens } from "../tokens.js";

/** Each token of the API, with what it is for, and whatever will keep it from working. */
export function inspectTokens(home: Home, specs: Specs, today: IsoDate) {
  const expiring = tokenAlerts(home, today);
  return listTokens(home).map(({ name, role, entities }) => {
    const unknown = (entities ?? []).filter(
      (entity) => !specs.entities.has(entity) && !specs.broken.some((spec) => spec.entity === entity),
    );
    const warnings = [
      ...expiring.filter(({ subject }) => subject === name).map(({ text }) => text),
      ...unknown.map(
        (entity) => `Its entity ${entity} has no spec. If that was renamed, revoke the token and add a new one.`,
      ),
    ];
    return { name, purpose: `It is a ${role}'s, for ${entities?.join(", ") ?? "every entity"}.`, warnings };
  });
}
