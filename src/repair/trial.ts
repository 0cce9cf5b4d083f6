// Tries the newcomer on the history as it is without the undone loads, inside the transaction that undoes them.
import { transaction } from "../control/control.js";
import type { FileRecord } from "../control/files.js";
import { findingsOf } from "../control/findings.js";
import { todayIn } from "../home/clock.js";
import type { Home } from "../home/home.js";
import { loadContextOf } from "../intake/load-record.js";
import { recognise } from "../intake/recognise.js";
import { recordOutcome, refusal } from "../intake/record-outcome.js";
import { fileFindings } from "../judge/findings.js";
import { loadFile } from "../load/load-file.js";
import { SEES_LATER_PARENTS } from "../load/lookups.js";
import type { Outcome } from "../load/outcome.js";
import type { Specs } from "../spec/entity-spec.js";
import { UsageError } from "../values/errors.js";
import { problem, WAIVABLE_CODES, type ProblemCode } from "../values/problem.js";
import { problemInWords } from "../values/words.js";
import type { Target } from "../warehouse/target.js";
import type { Plan } from "./plan.js";

/** The trial showed that the repair would do no good. The message is a note for the admin, and not an error. */
export class CalledOff extends Error {}

/** Returns the approvals under which the newcomer loads, or throws. */
export async function tryNewcomer(home: Home, specs: Specs, target: Target, plan: Plan): Promise<ProblemCode[]> {
  const { record, replaces } = plan.newcomer!;
  const recognised = await recognise(home, specs, record);
  async function judge(waived: ProblemCode[]): Promise<Outcome> {
    if (!recognised.extract) return refusal(recognised.problems);
    const { extract } = recognised;
    if (extract.manifest.date !== record.date || extract.manifest.source !== record.source)
      throw new UsageError(`${record.name} now names another feed or date. Judge it again: gateway retry ${record.id}`);
    const request = { extract, fileKey: record.key, waived, today: todayIn(home), dryRun: true };
    return loadFile(target, request, loadContextOf(home, specs));
  }

  let waived = plan.action === "retry" ? [SEES_LATER_PARENTS] : [];
  // The approval of a date stands for its correction, and that of a mass deletion for one that deletes no more.
  const approved = replaces.find(({ date }) => date === record.date);
  waived.push(...(approved?.waived.filter((code) => code !== "repeat-body") ?? []));
  let outcome = await judge([...record.waived, ...waived]);
  if (waived.includes("mass-delete") && (outcome.counts?.deleted ?? 0) > approved!.counts.deleted) {
    waived = waived.filter((code) => code !== "mass-delete");
    outcome = await judge([...record.waived, ...waived]);
  }

  if (outcome.status === "quarantined" && plan.action === "replace") refuse(home, record, outcome);
  if (outcome.status !== "loaded") {
    const why = problemInWords(outcome.problems.find(({ level }) => level !== "warn")!);
    throw new UsageError(`${record.name} would not load in its place, so nothing was changed. ${why}`);
  }
  if (plan.action === "retry" && !isBetter(home, record, outcome))
    throw new CalledOff(`The rows of ${record.name} have the same problems as before, so nothing was changed.`);
  return [...new Set([...record.waived, ...waived])];
}

function isBetter(home: Home, record: FileRecord, outcome: Outcome): boolean {
  const total = ({ groups }: Pick<Outcome, "groups">) => groups.reduce((sum, { count }) => sum + count, 0);
  return outcome.counts!.rejected < record.counts!.rejected || total(outcome) < total(findingsOf(home, record.id));
}

/** The file stays in quarantine, with a report of what stands in its way. */
function refuse(home: Home, record: FileRecord, outcome: Outcome): never {
  const { id, name, date } = record;
  const passed = problem("date-passed", `Its feed has passed ${date}, so only replace can put it in its place.`);
  const problems = [...outcome.problems, passed];
  const groups = [...outcome.groups, ...fileFindings([passed]).groups];
  transaction(home, () => recordOutcome(home, record, { ...outcome, problems, groups }, null));
  const isWaivable = outcome.problems.every(({ code, level }) => level === "warn" || WAIVABLE_CODES.includes(code));
  const next = isWaivable ? ` If it is right as it is, run "gateway approve ${id}" and then replace again.` : "";
  throw new CalledOff(`${name} would not load in its place, so nothing was changed.${next}`);
}
