// The file that `replace` or `retry` is about. It is the first that the repair replays.
import { transaction } from "../control/control.js";
import type { FileRecord } from "../control/files.js";
import { findingsOf } from "../control/findings.js";
import type { Home } from "../home/home.js";
import { recordOutcome } from "../intake/record-outcome.js";
import { fileFindings } from "../judge/findings.js";
import type { Outcome } from "../load/delivery.js";
import { SEES_LATER_PARENTS } from "../load/lookups.js";
import { UsageError } from "../values/errors.js";
import { isWaivable, problem, type ProblemCode } from "../values/problem.js";
import { problemInWords } from "../values/words.js";
import { checkUnchanged } from "./needed-files.js";
import type { Plan, RepairContext } from "./plan.js";

/** The repair would do no good. The message is a note for the admin, and not an error. */
export class CalledOff extends Error {}

/** Judges a file in its place under these approvals and, unless this is a dry run, loads it. */
export type TryFile = (waived: ProblemCode[], options?: { isDryRun: boolean }) => Promise<Outcome>;

/** Throws unless the newcomer loads. `stated` is the feed and date that it names under today's specs. */
export async function loadNewcomer(
  { home, specs }: RepairContext,
  plan: Plan,
  stated: Pick<FileRecord, "source" | "date">,
  tryFile: TryFile,
): Promise<void> {
  const { record } = plan.newcomer!;
  if (plan.action === "retry") await checkUnchanged(home, specs, record);
  if (stated.date !== record.date || stated.source !== record.source)
    throw new UsageError(`${record.name} now names another feed or date. Judge it again: gateway retry ${record.id}`);

  const outcome = await tryFile([...new Set([...record.waived, ...(await inheritedApprovals(plan, tryFile))])]);
  if (outcome.status === "quarantined" && plan.action === "replace") refuse(home, record, outcome);
  if (outcome.status !== "loaded") {
    const why = problemInWords(outcome.problems.find(({ level }) => level !== "warn")!);
    throw new UsageError(`${record.name} would not load in its place, so nothing was changed. ${why}`);
  }
  if (plan.action === "retry" && !isBetter(home, record, outcome))
    throw new CalledOff(`The rows of ${record.name} have the same problems as before, so nothing was changed.`);
}

/** An approval of these was of the file's own bytes. */
const OF_ONE_FILE: ProblemCode[] = ["repeat-body", "maybe-cut", "encoding"];

/** The approval of a date stands for its correction, and that of a mass deletion for one that deletes no more. */
async function inheritedApprovals({ action, newcomer }: Plan, tryFile: TryFile): Promise<ProblemCode[]> {
  if (action === "retry") return [SEES_LATER_PARENTS];
  const { record, replaces } = newcomer!;
  const approved = replaces.find(({ date }) => date === record.date);
  const waived = approved?.waived.filter((code) => !OF_ONE_FILE.includes(code)) ?? [];
  if (!waived.includes("mass-delete")) return waived;
  const { counts } = await tryFile([...record.waived, ...waived], { isDryRun: true });
  return (counts?.deleted ?? 0) > approved!.counts.deleted ? waived.filter((code) => code !== "mass-delete") : waived;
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
  const canApprove = outcome.problems.every((each) => each.level === "warn" || isWaivable(each));
  const next = canApprove ? ` If it is right as it is, run "gateway approve ${id}" and then replace again.` : "";
  throw new CalledOff(`${name} would not load in its place, so nothing was changed.${next}`);
}
