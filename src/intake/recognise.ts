// What a file that has been taken is, as far as that can be told without the target.
import { dirname } from "node:path";
import { hasEverLoaded, type FileRecord } from "../control/files.js";
import type { Extract } from "../format/extract.js";
import { identify, type Identified } from "../format/identify.js";
import type { Home } from "../home/home.js";
import type { Specs } from "../spec/entity-spec.js";
import { UsageError } from "../values/errors.js";
import { problem, type Problem } from "../values/problem.js";
import { lastEndedInLineBreak } from "./neighbours.js";
import { extractFileOf } from "./places.js";
import { readSettingsOf, statedBy } from "./reading.js";
import { isSidecar } from "./sidecars.js";

export type Recognised = { stated: ReturnType<typeof statedBy> } & (
  { extract: Extract } | { extract: null; problems: Problem[] }
);

/** Throws where the file may belong to a spec that is broken. */
export async function recognise(home: Home, specs: Specs, record: FileRecord): Promise<Recognised> {
  if (isSidecar(record.name, specs)) {
    const message = "This is a control file, and its data file did not come with it. Have the two sent again together.";
    return { stated: statedBy(null), extract: null, problems: [problem("manifest-invalid", message)] };
  }

  const identity = await identify(extractFileOf(home, record), specs, readSettingsOf(home));
  checkSpecIsSound(identity, specs);
  if (!identity.extract) return { stated: statedBy(identity.manifest), extract: null, problems: identity.problems };

  const extract = {
    ...identity.extract,
    hasLoadedBefore: hasEverLoaded(home, record),
    lastEndedInLineBreak: lastEndedInLineBreak(home, identity.extract.manifest),
  };
  const { entity, line } = extract.manifest;
  const stated = statedBy(extract.manifest);
  const allowed = allowedFrom(home, record);
  if (allowed === null || allowed.includes(entity)) return { stated, extract };
  const message =
    `${entity} may not come through the inbox ${dirname(record.origin)}, which is for ${allowed.join(", ")}. ` +
    `Have it sent to its own inbox, or add it to this one's entities in gateway.yaml.`;
  return { stated, extract: null, problems: [problem("unknown-entity", message, { line, value: entity })] };
}

/** A file that no spec claims may belong to one that cannot be read, so it must not be blamed. */
export function checkSpecIsSound(identity: Identified, { broken }: Specs): void {
  if (identity.extract || broken.length === 0) return;
  if (!identity.problems.some(({ code }) => code === "unknown-entity" || code === "manifest-missing")) return;
  throw new UsageError((broken.find(({ entity }) => entity === identity.manifest?.entity) ?? broken[0]!).message);
}

/** Today's list where the inbox still exists, so that a retry sees a mended one. */
function allowedFrom(home: Home, { origin, entities }: FileRecord): string[] | null {
  if (entities === null) return null;
  const inbox = home.settings.inboxes.find(({ path }) => path === dirname(origin));
  return inbox ? inbox.entities : entities;
}
