// The file that `replace` or `retry` is about. The repair replays it in its place among the others.
import { transaction } from "../control/control.js";
import type { FileRecord } from "../control/files.js";
import { findingsOf } from "../control/findings.js";
import type { Home } from "../home/home.js";
import { recordOutcome } from "../intake/record-outcome.js";
import { fileFindings } from "../judge/findings.js";
import type { Outcome } from "../load/delivery.js";
import { SEES_LATER_PARENTS } from "../load/lookups.js";
import { allOrNone } from "../load/shares.js";
import { UsageError } from "../values/errors.js";
import { isWaivable, problem, type ProblemCode } from "../values/problem.js";
import { slotInWords } from "../values/slot.js";
import { problemInWords } from "../values/words.js";
import { checkUnchanged } from "./needed-files.js";
import type { Newcomer, Plan, RepairContext } from "./plan.js";

/** The repair would do no good. The message is a note for the admin, and not an error. */
export class CalledOff extends Error {
  readonly fileId: number;

  constructor(fileId: number, message: string) {
    super(message);
    this.fileId = fileId;
  }
}

/** Judges a file in its place under these approvals and, unless this is a dry run, loads it. */
export type TryFile = (waived: ProblemCode[], options?: { isDryRun: boolean }) => Promise<Outcome>;

/** Throws unless the newcomer loads, or is held and so may yet. `stated` is the feed and date that it names under today's specs. */
export async function loadNewcomer(
  { home, specs }: RepairContext,
  plan: Plan,
  newcomer: Newcomer,
  stated: Pick<FileRecord, "source" | "date" | "sequence">,
  tryFile: TryFile,
): Promise<Outcome> {
  const { record } = newcomer;
  if (plan.action === "retry") await checkUnchanged(home, specs, record);
  if (stated.date !== record.date || stated.source !== record.source || stated.sequence !== record.sequence)
    throw new UsageError(`${record.name} now names another feed or date. Judge it again: gateway retry ${record.id}`);

  const outcome = await tryFile([
    ...new Set([...record.waived, ...(await inheritedApprovals(plan, newcomer, tryFile))]),
  ]);
  if (outcome.status === "quarantined" && plan.action === "replace") refuse(home, plan, record, outcome);
  if (outcome.status === "held") return outcome;
  if (outcome.status !== "loaded") throw wouldNotLoad(record, outcome);
  if (plan.action === "retry" && !isBetter(home, record, outcome))
    throw new CalledOff(
      record.id,
      `The rows of ${record.name} have the same problems as before, so nothing was changed.`,
    );
  return outcome;
}

export function wouldNotLoad({ name }: FileRecord, { problems }: Outcome): UsageError {
  const first = problems.find(({ level }) => level !== "warn");
  const why = first ? ` ${problemInWords(first)}` : "";
  return new UsageError(`${name} would not load in its place, so nothing was changed.${why}`);
}

/** An approval of these was of the file's own bytes. */
const OF_ONE_FILE: ProblemCode[] = ["unusual", "repeat-body", "maybe-cut", "encoding"];

/** The approval of a date stands for its correction, and that of a mass deletion for one that deletes no more. */
async function inheritedApprovals(
  { action }: Plan,
  { record, replaces }: Newcomer,
  tryFile: TryFile,
): Promise<ProblemCode[]> {
  if (action === "retry") return [SEES_LATER_PARENTS];
  const approved = replaces.find(({ date }) => date === record.date);
  const waived = approved?.waived.filter((code) => !OF_ONE_FILE.includes(code)) ?? [];
  if (!waived.includes("mass-delete")) return waived;
  const { counts } = await tryFile([...record.waived, ...waived], { isDryRun: true });
  return (counts?.deleted ?? 0) > approved!.counts.deleted ? waived.filter((code) => code !== "mass-delete") : waived;
}

function isBetter(home: Home, record: FileRecord, outcome: Outcome): boolean {
  const total = ({ groups }: Pick<Outcome, "groups">) =>
    groups.reduce((sum, { code, count }) => sum + (code === "unusual" ? 0 : count), 0);
  return outcome.counts!.rejected < record.counts!.rejected || total(outcome) < total(findingsOf(home, record.id));
}

/** The file stays in quarantine, with all of its shares and a report of what stands in its way. */
function refuse(home: Home, { newcomers }: Plan, record: FileRecord, outcome: Outcome): never {
  const { id, name } = record;
  const passed = problem(
    "date-passed",
    `Its feed has passed ${slotInWords(record)}, so only replace can put it in its place.`,
  );
  const shares = newcomers
    .map((newcomer) => newcomer.record)
    .filter((other) => other === record || (record.bundle !== null && other.bundle === record.bundle));
  const outcomes = allOrNone(
    shares.map(({ entity, source }) => ({ delivery: { entity: entity!, source } })),
    shares.map((share) => (share === record ? outcome : null)),
  );
  transaction(home, () => {
    for (const [at, each] of outcomes.entries()) {
      const problems = [...each.problems, passed];
      const groups = [...each.groups, ...fileFindings([passed]).groups];
      recordOutcome(home, shares[at]!, { ...each, problems, groups }, null);
    }
  });
  const canApprove = outcome.problems.every((each) => each.level === "warn" || isWaivable(each));
  const next = canApprove ? ` If it is right as it is, run "gateway approve ${id}" and then replace again.` : "";
  const others = shares.length < newcomers.length ? " The other files go in once it is mended or discarded." : "";
  throw new CalledOff(id, `${name} would not load in its place, so nothing was changed.${next}${others}`);
}
