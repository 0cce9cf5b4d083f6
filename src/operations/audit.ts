// What an auditor asks. Every result is plain JSON.
import { keyHistory, type KeyEvent } from "../audit/history.js";
import type { RejectsFormat } from "../audit/read-rejects.js";
import { namedFeed } from "../audit/reader.js";
import { reconcileEntity } from "../audit/reconcile.js";
import { lastReconciliation, type Reconciliation } from "../audit/reconciliation.js";
import { writeRejects } from "../audit/rejects.js";
import { writeReport, type ReportSummary } from "../audit/report.js";
import { checkOutput, type Output } from "../format/output.js";
import type { Home } from "../home/home.js";
import { faultOf, specFaults, type Fault } from "../intake/fault.js";
import { readSpecs } from "../spec/read-specs.js";
import { knownFile } from "./files.js";

export type { KeyEvent, Reconciliation };

const specsOf = (home: Home) => readSpecs(home.dir, home.settings);

export function history(home: Home, feed: string, key: string[]): Promise<KeyEvent[]> {
  return keyHistory(home, specsOf(home), feed, key);
}

export async function rejects(home: Home, id: string | number, out: Output, format: RejectsFormat = "text") {
  const record = knownFile(home, id);
  checkOutput(out);
  const { entity, source, date, name: file } = record;
  return {
    id: record.id,
    file,
    entity: entity!,
    source,
    date: date!,
    ...(await writeRejects(home, record, out, format)),
  };
}

/** One feed or entity, or else each in turn. One that cannot be checked stops no other. */
export async function reconcile(
  home: Home,
  feed: string | undefined,
  onResult: (result: Reconciliation) => void,
): Promise<Fault[]> {
  const specs = specsOf(home);
  if (feed !== undefined) {
    const { spec, source } = namedFeed(specs, feed);
    onResult(await reconcileEntity(home, specs, { entity: spec.entity, source }));
    return [];
  }
  const faults = specFaults(specs);
  for (const entity of specs.entities.keys()) {
    await reconcileEntity(home, specs, { entity, source: null }).then(onResult, (error) =>
      faults.push(faultOf(error, `${entity} could not be reconciled`)),
    );
  }
  return faults;
}

/** What each entity's last reconciliation found. Keys, differences and measures hold data values. */
export function lastReconciliations(home: Home): Reconciliation[] {
  return [...specsOf(home).entities.keys()].flatMap((entity) => lastReconciliation(home, entity) ?? []);
}

export function report(home: Home, out: Output, entity?: string): Promise<ReportSummary> {
  const specs = specsOf(home);
  checkOutput(out);
  if (entity === undefined) return writeReport(home, [...specs.entities.keys()], false, out);
  return writeReport(home, [namedFeed(specs, entity).spec.entity], true, out);
}
