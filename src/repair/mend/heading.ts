// The feed and date that a mended file is for.
import { findingsOf } from "../../control/findings.js";
import { statedByName } from "../../format/convert/converted.js";
import { isNumbered } from "../../format/delivery/identify.js";
import type { Heading, Manifest } from "../../format/extract.js";
import { identify } from "../../format/identify.js";
import { extractFileOf } from "../../intake/places.js";
import type { Specs } from "../../spec/entity-spec.js";
import { refused, type GivenFile, type Subject } from "./subject.js";

/** They are the original's, unless it has none or was refused for them. The copy must then state its own. */
export async function headingFor(subject: Subject, copy: GivenFile | undefined): Promise<Heading> {
  const { home, specs, read, record } = subject;
  const { entity, source, date, sequence, manifest } = record;
  const recorded = { entity: entity ?? undefined, source, date: date ?? undefined, from: manifest?.from ?? undefined };
  const own =
    whole(specs, { ...recorded, sequence }) ?? whole(specs, statedByName(extractFileOf(home, record), specs) ?? {});
  const isDoubted = findingsOf(home, record.id).problems.some(({ code }) =>
    ["date-unexpected", "manifest-invalid"].includes(code),
  );
  if (own && !(isDoubted && record.status === "quarantined")) return own;

  const identity = copy && (await identify(copy, specs, read));
  const heading = whole(specs, (identity?.extract ?? identity)?.manifest ?? {}) ?? own;
  if (heading) return heading;
  throw refused(
    `${record.name} names no known feed and date, so its copy must. Put a manifest on it first: ` +
      "gateway stamp FILE --entity ENTITY --date YYYY-MM-DD -o STAMPED.",
  );
}

function whole(specs: Specs, { entity = "", source = null, from, date, sequence }: Partial<Manifest>): Heading | null {
  const spec = specs.entities.get(entity);
  if (!spec || !date || !(spec.sources ?? [null]).some((known) => known === source)) return null;
  // A number that came from the order of arrival is on the file's record, and must not look as if it had been stated.
  return { entity, source, from: from ?? date, date, ...(sequence != null && isNumbered(spec) && { sequence }) };
}
