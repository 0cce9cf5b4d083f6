// Decides whether a file in an inbox is complete, and if that cannot be told, how long it must stay unchanged.
import type { FileRecord, Sighting } from "../../control/files.js";
import { convertingSpec, statedByName } from "../../format/convert/converted.js";
import { checksumProblem } from "../../format/delivery/checksum.js";
import { companionRole } from "../../format/delivery/companions.js";
import { identifyDelivery } from "../../format/delivery/identify.js";
import { matchesByteHash, whyUnfinished } from "../../format/records.js";
import type { Home } from "../../home/home.js";
import { prepareThreads } from "../../judge/share-batches.js";
import { pgpFormOf } from "../../pgp/framing.js";
import type { Specs } from "../../spec/entity-spec.js";
import { UsageError } from "../../values/errors.js";
import { recordedOf } from "../places.js";
import { digestOf, readSettingsOf, statedBy } from "../reading.js";
import { acrossClockSteps, clockOffset, type TimedSighting } from "./clock-steps.js";
import { isMarkedDone, signatureOf, type Arrival } from "./find.js";
import { whyPgpWaits } from "./pgp-arrival.js";
import { sampleOf, withoutRenames } from "./signature.js";

/** A changing file is read again only after it has rested a few times as long as reading it takes. */
const BYTES_PER_MS_OF_REST = 100_000;
const ALWAYS_READ_BYTES = 4 * 2 ** 20;

type Assessment = Partial<FileRecord> & { sighting: TimedSighting };

/** What to record about the file, or null if nothing is new. `watching` is for a caller that will soon look again. */
export async function assess(
  home: Home,
  specs: Specs,
  arrival: Arrival,
  watching: boolean,
): Promise<Assessment | null> {
  const { file, record, remote } = arrival;
  const before = record?.sighting;
  const signature = signatureOf(arrival);
  const isSame = !!before && (await isUnchanged(arrival, before));
  if (isSame && remote?.waits)
    return record!.reason === remote.waits ? null : { reason: remote.waits, sighting: before };
  const now = remote?.listedAt ?? Date.now();
  const timing = isSame ? acrossClockSteps(before) : { since: now, clockOffset: clockOffset() };
  const { since } = timing;

  const companions = Object.values(arrival.companions ?? {}).map((companion) => companion.file?.signature ?? "");
  const readUnder = [digestOf(specs), ...companions].join(" ");
  // Once a delivery's taking has begun, its companions move about, and that tells nothing new.
  const isKnown = before?.specs === readUnder || (record?.path != null && companions.length > 0);
  if (isSame && before.state !== "unread" && isKnown) {
    const readyAt = readyTime(arrival, before.state, since);
    const isNew = readyAt !== before.readyAt || signature !== before.signature;
    return isNew ? { sighting: { ...before, signature, ...timing, readyAt } } : null;
  }

  const base = { signature, ...timing, specs: readUnder, sample: null };
  const restedAt = readyTime(arrival, "unread", since);
  if (watching && !remote && before && file.size > ALWAYS_READ_BYTES && now < restedAt) {
    const sighting: Sighting = { ...base, state: "unread", readyAt: restedAt };
    return { size: file.size, reason: "It is still growing.", sighting };
  }

  const sample = file.size > ALWAYS_READ_BYTES ? await sampleOf(file) : null;
  if (!watching && !before) prepareThreads(file.size);
  const { manifest, state, cutShort } = await read(home, specs, arrival);
  return {
    ...statedBy(manifest),
    size: file.size,
    sidecar: arrival.sidecar?.name ?? null,
    reason:
      remote?.waits ??
      (cutShort
        ? `It may still be being written: ${cutShort}. It is taken once it has stayed unchanged for the "stall" time.`
        : "It is taken once it has stayed unchanged for a moment."),
    sighting: {
      ...base,
      state,
      sample: state === "short" ? (sample ?? (await sampleOf(file))) : null,
      readyAt: readyTime(arrival, state, since),
    },
  };
}

async function isUnchanged(arrival: Arrival, before: Sighting): Promise<boolean> {
  const comparable = arrival.file.path === arrival.origin ? String : withoutRenames;
  if (comparable(signatureOf(arrival)) !== comparable(before.signature)) return false;
  return before.sample === null || before.sample === (await sampleOf(arrival.file));
}

function readyTime({ inbox, file }: Arrival, state: Sighting["state"], since: number): number {
  const waits = {
    complete: 0,
    whole: inbox.settle,
    short: Math.max(inbox.settle, inbox.stall),
    unread: Math.ceil(file.size / BYTES_PER_MS_OF_REST),
  };
  return since + waits[state];
}

async function read(home: Home, specs: Specs, arrival: Arrival) {
  const { name, file, sidecar, isLoneSidecar, companions: { checksum } = {} } = arrival;
  if (isLoneSidecar) return { manifest: null, ...stateOf("it is a control file, and its data file has not come") };
  const companion = companionRole(name, specs);
  if (companion) return { manifest: { entity: companion.spec.entity }, ...stateOf(null) };

  const settings = readSettingsOf(home);
  const recorded = recordedOf(home, arrival.record);
  const found = { path: file.path, name, sidecarPath: sidecar?.path, recorded };
  const pgpForm = pgpFormOf(file.path);
  if (pgpForm)
    return { manifest: statedByName(found, specs), ...stateOf(await whyPgpWaits(home, specs, arrival, pgpForm)) };
  // A file that needs a converter cannot be read before it is taken.
  const identity = (await convertingSpec(found, specs, settings.limits))
    ? null
    : await identifyDelivery(found, specs, settings);
  if (identity?.extract === null) return { manifest: identity.manifest, ...stateOf(identity.cutShort) };

  const extract = identity?.extract;
  const manifest = extract?.manifest ?? statedByName(found, specs);
  if (file.size > settings.limits.fileBytes) return { manifest, ...stateOf(null) };
  if (checksum) {
    if (!checksum.file) return { manifest, ...stateOf(`${checksum.name} has not come`) };
    const stated = { name: checksum.name, path: checksum.file.path };
    const differs = await checksumProblem(found, stated, settings.limits);
    return { manifest, ...stateOf(differs && `it does not match ${checksum.name}`) };
  }
  if (!extract?.manifest.hash || extract.manifest.hash.kind === "sum") {
    if (isMarkedDone(arrival)) return { manifest, ...stateOf(null) };
    if (!extract) return { manifest, ...stateOf("nothing shows that it is whole before it is converted") };
    return { manifest, ...stateOf(await whyUnfinished(extract, settings)) };
  }
  try {
    if (await matchesByteHash(extract, settings)) return { manifest, state: "complete" as const, cutShort: null };
    return { manifest, ...stateOf("it does not match its hash") };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    // Its signing key is missing. It is taken all the same, and held until there is one.
    return { manifest, ...stateOf(null) };
  }
}

function stateOf(cutShort: string | null) {
  return { state: cutShort ? ("short" as const) : ("whole" as const), cutShort };
}
