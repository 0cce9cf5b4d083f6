// What a file that has been taken is, as far as that can be told without the target.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { hasEverLoaded, type FileRecord } from "../control/files.js";
import { statedByName } from "../format/convert/converted.js";
import { companionRole } from "../format/delivery/companions.js";
import { identifyDelivery } from "../format/delivery/identify.js";
import { fileSets } from "../format/delivery/sets.js";
import { takesShare } from "../format/delivery/shares.js";
import type { Extract } from "../format/extract.js";
import type { Identified } from "../format/identify.js";
import type { Home } from "../home/home.js";
import type { EntitySpec, Specs } from "../spec/entity-spec.js";
import { inboxName } from "../spec/inbox-settings.js";
import { UsageError } from "../values/errors.js";
import { problem, type Problem } from "../values/problem.js";
import { lastEndedInLineBreak } from "./neighbours.js";
import { isUnopened } from "./open-held.js";
import { extractFileOf, inboxOf, inboxSettingsOf } from "./places.js";
import { readSettingsOf, statedBy } from "./reading.js";
import { foreignEntity } from "./sent/foreign.js";
import { isSidecar } from "./sidecars.js";

export type Recognised = { stated: ReturnType<typeof statedBy> } & (
  { extract: Extract } | { extract: null; problems: Problem[] }
);

/** Throws where the file may belong to a spec that is broken. `unopened` says why it could not be opened. */
export async function recognise(
  home: Home,
  specs: Specs,
  record: FileRecord,
  unopened: Problem[] = [],
): Promise<Recognised> {
  const companion = isSidecar(record.name, specs) ? "control" : companionRole(record.name, specs)?.kind;
  if (companion) {
    const kind = companion === "done" ? "marker" : `${companion} file`;
    const message = `This is a ${kind}, and its data file did not come with it. Have the two sent again together.`;
    return { stated: statedBy(null), extract: null, problems: [problem("manifest-invalid", message)] };
  }

  if (await isUnopened(home, specs, record, { mayConvert: mayBeConverted(home, specs, record) })) {
    const lacking = problem(
      "convert-failed",
      `It has not been decrypted or converted. Run: gateway retry ${record.id}`,
    );
    const stated = statedBy(statedByName(extractFileOf(home, record), specs));
    const problems = unopened.length > 0 ? unopened : [lacking];
    return refusalOfForeign(record, stated) ?? { stated, extract: null, problems };
  }

  const identity = await identifyDelivery(extractFileOf(home, record), specs, readSettingsOf(home));
  const named = statedBy(identity.extract ? identity.extract.manifest : identity.manifest);
  const foreign = refusalOfForeign(record, named);
  if (foreign) return foreign;
  checkSpecIsSound(identity, specs);
  if (!identity.extract) return { stated: named, extract: null, problems: identity.problems };

  checkSharersAreSound(home, identity.extract.spec, specs);
  const extract = {
    ...identity.extract,
    hasLoadedBefore: hasEverLoaded(home, record),
    lastEndedInLineBreak: lastEndedInLineBreak(home, identity.extract.manifest),
  };
  const { entity, line } = extract.manifest;
  const stated = statedBy(extract.manifest);
  if (mayComeThrough(home, record, entity)) {
    // Only `replace` gets here with such a file, which was set aside before its spec had parts, a checksum or a marker.
    const isUnjoined = record.contents === null && record.bundle === null && !extract.hasLoadedBefore;
    if (!isUnjoined || fileSets([record], specs).sets.length === 0) return { stated, extract };
    throw new UsageError(
      `${record.name} is one of several files in a delivery. First put it with the others: gateway retry ${record.id}`,
    );
  }
  const inbox = inboxSettingsOf(home, record);
  const message =
    `${entity} may not come through the inbox ${inbox ? inboxName(inbox) : inboxOf(record)}, which is for ${allowedFrom(home, record)!.join(", ")}. ` +
    `Have it sent to its own inbox, or add it to this one's entities in gateway.yaml.`;
  return { stated, extract: null, problems: [problem("unknown-entity", message, { line, value: entity })] };
}

function refusalOfForeign(record: FileRecord, stated: Recognised["stated"]): Recognised | null {
  const foreign = foreignEntity(record, stated.entity);
  // The shares of one file are told apart by their entities.
  return foreign && { stated: record.bundle === null ? statedBy(null) : stated, extract: null, problems: [foreign] };
}

/** A file that no spec claims may belong to one that cannot be read, so it must not be blamed. */
export function checkSpecIsSound(identity: Identified, { broken }: Specs): void {
  if (identity.extract || broken.length === 0) return;
  if (!identity.problems.some(({ code }) => code === "unknown-entity" || code === "manifest-missing")) return;
  throw new UsageError((broken.find(({ entity }) => entity === identity.manifest?.entity) ?? broken[0]!).message);
}

export function mayComeThrough(home: Home, record: FileRecord, entity = ""): boolean {
  return allowedFrom(home, record)?.includes(entity) ?? true;
}

/** No program is run for a file that came through an inbox which its entity may not use. */
export function mayBeConverted(home: Home, specs: Specs, record: FileRecord): boolean {
  return (
    record.entities === null ||
    mayComeThrough(home, record, record.entity ?? statedByName(extractFileOf(home, record), specs)?.entity)
  );
}

/** Today's list where the inbox still exists, so that a retry sees a mended one. */
function allowedFrom(home: Home, record: FileRecord): string[] | null {
  const { entities } = record;
  if (entities === null) return null;
  const inbox = inboxSettingsOf(home, record);
  return inbox ? inbox.entities : entities;
}

/** A spec that cannot be read may have a share in the same file, which must then not load without it. */
function checkSharersAreSound(home: Home, spec: EntitySpec, { broken }: Specs): void {
  if (!takesShare(spec) || spec.manifest?.name === undefined) return;
  const sharer = broken.find(({ file }) => readFileSync(join(home.dir, file), "utf8").includes(spec.manifest!.name!));
  if (sharer) throw new UsageError(sharer.message);
}
