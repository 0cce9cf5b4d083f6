// Tells a first row of units, and a last row of totals, from the records between them.
import { sumFieldsIn, totalLabelIn } from "../format/proof/total-row.js";
import { isSum } from "./number-profile.js";
import { breaksType, type Profile } from "./profile.js";

/** One for each field; undefined for a field that is ignored. */
type Profiles = (Profile | undefined)[];

const IN_BRACKETS = /^[[(].*[\])]$/;

/** `profiles` are those of the other rows. A row of units has words where they have numbers or dates, and no values. */
export function isUnitsRow(fields: string[], profiles: Profiles): boolean {
  const breaks = fields.map((text, field) => profiles[field] !== undefined && breaksType(profiles[field], text));
  return breaks.includes(true) && fields.every((text, field) => breaks[field] || text === "" || IN_BRACKETS.test(text));
}

/** `profiles` are those of the `rows` above. */
export function isTotalRow(fields: string[], profiles: Profiles, rows: number): boolean {
  const label = totalLabelIn(fields);
  const holdsSum = (field: number) =>
    // A whole number before the label may be a row's own, and 3 is the sum of the two above it.
    profiles[field]?.numbers.some((reading) => (field > label || reading.scale > 0) && isSum(fields[field]!, reading));
  const candidates = sumFieldsIn(fields);
  return candidates.some(holdsSum) && (rows > 1 || candidates.every(holdsSum));
}
