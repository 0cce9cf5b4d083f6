// A dry run: judges files as a load would, and keeps no record of them.
import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { wallClock } from "../calendar/clock.js";
import { statedByName } from "../format/convert/converted.js";
import { identifyDelivery } from "../format/delivery/identify.js";
import { fileSets, filesOf } from "../format/delivery/sets.js";
import { startedSharersOf } from "../format/delivery/shares.js";
import type { Extract, ExtractFile, ReadSettings } from "../format/extract.js";
import { openFiles } from "../format/opening/open-files.js";
import { asContents } from "../format/opening/openers.js";
import type { Home } from "../home/home.js";
import { withLock } from "../home/locks.js";
import { specFaults, type Fault } from "../intake/fault.js";
import { readSettingsOf, statedBy } from "../intake/reading.js";
import { checkSpecIsSound } from "../intake/recognise.js";
import { refusal } from "../intake/record-outcome.js";
import { problemsSection } from "../intake/report/problems.js";
import { sidecarOf } from "../intake/sidecars.js";
import { newScratchFolder } from "../intake/work-folder.js";
import { checkFile } from "../load/check-file.js";
import { numberInvalid } from "../load/number-order.js";
import { dateUnexpected } from "../load/order.js";
import { deliveryOf, type Findings, type Outcome } from "../load/delivery.js";
import { type Specs, specsOfOne } from "../spec/entity-spec.js";
import { DEFAULT_LIMITS } from "../spec/limits.js";
import { readSpecFile, readSpecs } from "../spec/read-specs.js";
import { UsageError } from "../values/errors.js";
import { problemViews, type FileView } from "./file-view.js";
import { namedFiles } from "./named-files.js";
import { openingHomeOrNone } from "./opening-home.js";

export interface CheckOptions {
  /** Null only with `specFile`. */
  home: Home | null;
  /** A spec to use instead of the home's. */
  specFile?: string;
  againstTarget?: boolean;
  /** `details` are the problems as a report gives them. */
  onFile(file: FileView & { would?: Outcome["status"] }, details: string): void;
  onNote(note: string): void;
}

type Verdict = Findings & { valid: boolean; would?: Outcome["status"] };
type Context = { specs: Specs; read: ReadSettings; workFolder: string };

export async function check(paths: string[], options: CheckOptions): Promise<Fault[]> {
  const { home, specFile, againstTarget } = options;
  if (againstTarget && (specFile || !home))
    throw new UsageError("--against-target uses the home's specs. Leave out --spec.");
  const specs = specFile ? onlySpec(specFile, options) : readSpecs(home!.dir, home!.settings);
  const today = wallClock(new Date(), home?.settings.timezone).date;
  const files = asDeliveries(namedFiles(paths, specs), specs).flatMap((file) => sharesIn(file, specs, today));
  const read = home ? readSettingsOf(home) : { limits: DEFAULT_LIMITS, signingKey: noSigningKey };
  const scratch = newScratchFolder(home);
  const context = { specs, read, workFolder: scratch.path };
  const faults = specFaults(specs);
  try {
    for (const file of files) {
      await checkOne(file, context, options).catch((error) => {
        if (!(error instanceof UsageError)) throw error;
        faults.push({ kind: "usage", message: `${file.name} could not be checked: ${error.message}` });
      });
    }
  } finally {
    scratch.remove();
  }
  return faults;
}

/** The parts of one delivery, with their checksums and markers, are checked as one. */
function asDeliveries(files: ExtractFile[], specs: Specs): ExtractFile[] {
  const sets = new Map(fileSets(files, specs).sets.map((set) => [set.data[0]!.file, filesOf(set)]));
  const inSets = new Set([...sets.values()].flat());
  return files.flatMap((file) => {
    const contents = sets
      .get(file)
      ?.flatMap(({ name, path, sidecarPath }) => [
        { name, path },
        ...(sidecarPath ? [{ name: sidecarOf(name, specs)!, path: sidecarPath }] : []),
      ]);
    return contents ? { name: file.name, path: file.path, contents } : inSets.has(file) ? [] : file;
  });
}

/** A file that several entities share is checked for each. */
function sharesIn(file: ExtractFile, specs: Specs, date: string): ExtractFile[] {
  const entities = startedSharersOf(file.name, specs).map(({ entity }) => entity);
  return (entities.length > 0 ? entities : [null]).map((entity) => ({ ...file, recorded: { entity, date } }));
}

async function identifyOpened(file: ExtractFile, { specs, read, workFolder }: Context, home: Home | null) {
  const delivery = { ...file, contents: asContents(file, sidecarOf(file.name, specs)) };
  const { opened, failure } = await openFiles(delivery, specs, openingHomeOrNone(home), workFolder);
  if (failure)
    return { extract: null, manifest: statedByName(file, specs), problems: [failure.problem], cutShort: null };
  if (opened.length === 0) return identifyDelivery(file, specs, read);
  return identifyDelivery(
    { ...file, sidecarPath: undefined, contents: [...delivery.contents, ...opened] },
    specs,
    read,
  );
}

async function checkOne(file: ExtractFile, context: Context, { home, againstTarget, onFile }: CheckOptions) {
  const identity = await identifyOpened(file, context, home);
  checkSpecIsSound(identity, context.specs);
  const { extract } = identity;
  const verdict: Verdict = !extract
    ? { ...refusal(identity.problems), valid: false }
    : await (againstTarget ? tryOnTarget(home!, extract, context) : checkAlone(home, extract, context));

  const { entity, source, date, sequence } = statedBy(extract ? extract.manifest : identity.manifest);
  const { valid, counts, would, header } = verdict;
  const status = valid ? "valid" : "invalid";
  const details = problemsSection({ ...verdict, columns: header?.names ?? null }).map((lines) => lines.join("\n"));
  onFile(
    {
      id: null,
      file: file.name,
      entity,
      source,
      date,
      ...(sequence !== null && { sequence }),
      status,
      counts,
      ...problemViews(verdict),
      ...(would && { would }),
    },
    details.join("\n\n"),
  );
}

const unrecorded = () => ({ key: randomUUID(), waived: [], replay: null });

async function checkAlone(home: Home | null, extract: Extract, context: Context): Promise<Verdict> {
  const verdict = await checkFile(extract, context);
  const today = wallClock(new Date(), home?.settings.timezone).date;
  const delivery = deliveryOf(extract, unrecorded());
  const unexpected = numberInvalid(delivery) ?? dateUnexpected(delivery, today);
  // As in a load, the date is judged after the hash, columns and count, and before the rows.
  return unexpected && verdict.bodyDigest !== null ? { ...refusal([unexpected]), valid: false } : verdict;
}

async function tryOnTarget(home: Home, extract: Extract, context: Context): Promise<Verdict> {
  const [{ checkUpToDate, withTarget }, { lastEndedInLineBreak }, { loadContextOf, requestFor }, { dryRun }] =
    await Promise.all([
      import("../intake/home-target.js"),
      import("../intake/neighbours.js"),
      import("../intake/load-record.js"),
      import("../load/load-delivery.js"),
    ]);
  const { manifest } = extract;
  return withLock(home, "load", () =>
    withTarget(home, async (target) => {
      await checkUpToDate(home, target.db, manifest);
      const known = { ...extract, lastEndedInLineBreak: lastEndedInLineBreak(home, manifest) };
      const request = await requestFor(home, target.db, known, unrecorded());
      const outcome = await dryRun(target.db, request, { ...loadContextOf(home, context.specs), ...context });
      return { ...outcome, valid: outcome.status !== "quarantined", would: outcome.status };
    }),
  );
}

function onlySpec(path: string, { home, onNote }: CheckOptions): Specs {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new UsageError(`There is no spec file ${path}.`);
  const { leftOut, ...spec } = readSpecFile(path, home?.settings);
  if (leftOut.length > 0) onNote(`Not checked, because one spec is not enough for it: ${leftOut.join(", ")}.`);
  return specsOfOne(spec);
}

function noSigningKey(name: string): never {
  throw new UsageError(`Its signature needs the credential "${name}", which a home keeps. Name the home with --home.`);
}
