// A dry run: judges files as a load would, and keeps no record of them.
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { wallClock } from "../calendar/clock.js";
import type { Extract, ExtractFile, ReadSettings } from "../format/extract.js";
import { identify } from "../format/identify.js";
import { todayIn } from "../home/clock.js";
import type { Home } from "../home/home.js";
import { withLock } from "../home/locks.js";
import { specFaults, type Fault } from "../intake/fault.js";
import { readSettingsOf, statedBy } from "../intake/reading.js";
import { checkSpecIsSound } from "../intake/recognise.js";
import { refusal } from "../intake/record-outcome.js";
import { problemsSection } from "../intake/report/problems.js";
import { checkFile } from "../load/check-file.js";
import { dateUnexpected } from "../load/order.js";
import { deliveryOf, type Findings, type Outcome } from "../load/delivery.js";
import { type Specs, specsOfOne } from "../spec/entity-spec.js";
import { DEFAULT_LIMITS } from "../spec/limits.js";
import { readSpecFile, readSpecs } from "../spec/read-specs.js";
import { UsageError } from "../values/errors.js";
import { problemViews, type FileView } from "./file-view.js";
import { namedFiles } from "./named-files.js";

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
  const files = namedFiles(paths, specs);
  const read = home ? readSettingsOf(home) : { limits: DEFAULT_LIMITS, signingKey: noSigningKey };
  const context = { specs, read, workFolder: mkdtempSync(join(home?.folders.work ?? tmpdir(), "gateway-check-")) };
  const faults = specFaults(specs);
  try {
    for (const file of files) {
      await checkOne(file, context, options).catch((error) => {
        if (!(error instanceof UsageError)) throw error;
        faults.push({ kind: "usage", message: `${file.name} could not be checked: ${error.message}` });
      });
    }
  } finally {
    rmSync(context.workFolder, { recursive: true, force: true });
  }
  return faults;
}

async function checkOne(file: ExtractFile, context: Context, { home, againstTarget, onFile }: CheckOptions) {
  const identity = await identify(file, context.specs, context.read);
  checkSpecIsSound(identity, context.specs);
  const { extract } = identity;
  const verdict: Verdict = !extract
    ? { ...refusal(identity.problems), valid: false }
    : await (againstTarget ? tryOnTarget(home!, extract, context) : checkAlone(home, extract, context));

  const { entity, source, date } = statedBy(extract ? extract.manifest : identity.manifest);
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
      status,
      counts,
      ...problemViews(verdict),
      ...(would && { would }),
    },
    details.join("\n\n"),
  );
}

const unrecorded = (extract: Extract) => deliveryOf(extract, { key: randomUUID(), waived: [] });

async function checkAlone(home: Home | null, extract: Extract, context: Context): Promise<Verdict> {
  const verdict = await checkFile(extract, context);
  const today = wallClock(new Date(), home?.settings.timezone).date;
  const unexpected = dateUnexpected(unrecorded(extract), today);
  // As in a load, the date is judged after the hash, columns and count, and before the rows.
  return unexpected && verdict.bodyDigest !== null ? { ...refusal([unexpected]), valid: false } : verdict;
}

async function tryOnTarget(home: Home, extract: Extract, context: Context): Promise<Verdict> {
  const [{ checkUpToDate, withTarget }, { earlierFile, lastEndedInLineBreak }, { dryRun }] = await Promise.all([
    import("../intake/home-target.js"),
    import("../intake/neighbours.js"),
    import("../load/load-delivery.js"),
  ]);
  const { manifest } = extract;
  return withLock(home, "load", () =>
    withTarget(home, async (target) => {
      await checkUpToDate(home, target.db, manifest);
      const request = {
        delivery: unrecorded({ ...extract, lastEndedInLineBreak: lastEndedInLineBreak(home, manifest) }),
        today: todayIn(home),
        earlierFile: earlierFile(home, manifest),
      };
      const outcome = await dryRun(target.db, request, context);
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
