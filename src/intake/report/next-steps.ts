// The commands that mend each kind of trouble, ready to paste.
import { otherShares, type FileRecord } from "../../control/files.js";
import { findingsOf, type FileFindings } from "../../control/findings.js";
import { isBeforeFirstLoad, isPassed, passedFiles } from "../../control/passed-files.js";
import type { Home } from "../../home/home.js";
import { feedName } from "../../values/feed.js";
import {
  BEFORE_START,
  isWaivable,
  NAMELESS_DOCUMENT,
  type Problem,
  type ProblemCode,
  type ProblemGroup,
} from "../../values/problem.js";
import { visible } from "../../values/visible.js";
import { instantInWords } from "../../values/words.js";
import { MOST_CRASHES } from "../neighbours.js";
import { correctingSteps, joiningSteps, rejectedRowSteps } from "./mend-steps.js";
import { wrap } from "./problems.js";
import { step, WHY, type Step } from "./step.js";

export function nextSteps(home: Home, record: FileRecord, findings: FileFindings): string[] {
  const steps = stepsFor(home, record, findings);
  const lines = steps.flatMap(({ when, command, words }) => [
    ...wrap(visible(when), "  "),
    ...(command ? [visible(["      gateway", command, ...words].join(" "))] : []),
  ]);
  const hasCommands = steps.some(({ command }) => command);
  return hasCommands ? [...lines, `  Run commands in ${visible(home.dir)}, or name that folder with --home.`] : lines;
}

export function stepsFor(home: Home, record: FileRecord, { problems, groups }: FileFindings): Step[] {
  const { id, status, sighting } = record;
  const faults = [...problems, ...groups].filter(({ level }) => level !== "warn");
  const codes = new Set(faults.map(({ code }) => code));
  const discard = step("To give this file up:", "discard", id, WHY);

  if (status === "quarantined" && faults.some(({ cause }) => cause === NAMELESS_DOCUMENT))
    return [step('Once a spec describes it, with its name under "manifest":', "retry", id), discard];
  const other = shareAtFault(home, record);
  if (other)
    return [
      step(`The cause is in its share for ${other.entity}. Mending that frees this one too:`, "show", other.id),
      discard,
    ];
  const correcting = correctingSteps(record, problems);
  if (isPassed(home, record))
    return [...joiningSteps(home, record), ...placingSteps(home, record, faults, correcting), discard];
  if (status === "quarantined") return [...mendingSteps(id, codes, faults.every(isWaivable), correcting), discard];
  if (status === "rewound") return [step("To load it again:", "retry", id)];
  if (status === "arriving" && sighting?.awaited)
    return [
      step(`Have the sender send ${sighting.awaited}. To give the delivery up, remove its files from the inbox.`),
    ];
  if (status === "arriving" && sighting?.state === "short") {
    const when = `${instantInWords(new Date(sighting.readyAt).toISOString())} UTC`;
    return [
      step(`Let the sender finish it, or have it sent again. If it does not change, it is judged as it is at ${when}.`),
    ];
  }
  if (status === "loaded") {
    const retry = step("Once the missing parents have loaded, give the rejected rows another chance:", "retry", id);
    return [...(codes.has("no-parent") ? [retry] : []), ...rejectedRowSteps(record, problems)];
  }
  if (status === "held" && record.reason?.startsWith("It waits for "))
    return [step("Have the rest sent, or hand it in yourself:", "load", "FILE…"), discard];
  const freeing = status === "held" && freeingStep(record, problems[0]);
  return freeing ? [freeing, discard] : [];
}

/** For a share that was refused, or is held, only for the sake of another entity's: that one. */
export function shareAtFault(home: Home, record: FileRecord): FileRecord | undefined {
  const isInnocent = ({ id }: FileRecord) => {
    const [first] = findingsOf(home, id).problems;
    return first?.code === "other-share" || (first?.code === "date-gap" && !first.awaited);
  };
  const others = otherShares(home, record);
  return others.length > 0 && isInnocent(record) ? others.find((other) => !isInnocent(other)) : undefined;
}

function freeingStep({ id, entity, source, crashes, reason }: FileRecord, hold: Problem | undefined): Step | null {
  if (hold?.code === "date-gap") {
    const [feed, date] = [feedName({ entity: entity!, source }), hold.awaited];
    if (!date) return step("See what the earlier file is waiting for:", "files", "--feed", feed);
    return { ...step("Have the missing file sent. If it will never come:", "skip", feed, date, WHY), date };
  }
  if (hold?.code === "parent-behind") return step("See what the other entity is waiting for:", "status");
  if (crashes >= MOST_CRASHES) return step("Once the cause of the crashes is put right:", "retry", id);
  return reason ? step("Put the cause right. Unless gateway serve is running, then:", "run") : null;
}

/** What follows `replace` for a file that its feed has passed. Alone, one of several could leave a gap behind it. */
export function replaceWords(home: Home, record: FileRecord): Step["words"] {
  const feed = { entity: record.entity!, source: record.source };
  const isAlone = passedFiles(home, feed, 2).length === 1 && !isBeforeFirstLoad(home, record);
  return isAlone ? [record.id] : ["--all", "--feed", feedName(feed)];
}

/** `faults` has more than the date once `replace` has tried the file in its place. */
function placingSteps(home: Home, record: FileRecord, faults: (Problem | ProblemGroup)[], correcting: Step[]): Step[] {
  const { id } = record;
  const words = replaceWords(home, record);
  const others = faults.filter(({ code, cause }) => code !== "date-passed" && cause !== BEFORE_START);
  const mending = others.every(isWaivable)
    ? [step("If the file is right as it is, first:", "approve", id, WHY)]
    : [step("First have a corrected file sent or, if the file is right, change the spec."), ...correcting];
  const one = step("If it is late, or corrects what was loaded, put it into its place in history:", "replace", id, WHY);
  const all = step("To fill in the past with every such file of its feed, in one go:", "replace", ...words, WHY);
  const placing = words[0] === id ? [one] : isBeforeFirstLoad(home, record) ? [all] : [one, all];
  return others.length > 0 ? [...mending, ...placing] : placing;
}

function mendingSteps(id: number, codes: Set<ProblemCode>, mayApprove: boolean, correcting: Step[]): Step[] {
  const retry = (when: string) => step(`${when}, then:`, "retry", id);
  const resend = step("If the file is wrong, have a corrected one sent. It takes this one's place by itself.");
  const changeSpec = retry("If the file is right and the spec is not, change the spec");
  if (mayApprove) {
    const look = step("To see what it would change:", "changes", id);
    // Under the wrong encoding, a right file loads garbled letters.
    if (!codes.has("encoding"))
      return [look, step("If the file is right as it is:", "approve", id, WHY), resend, ...correcting];
    return [resend, changeSpec, step("If the letters are right as the spec reads them:", "approve", id, WHY)];
  }
  if (codes.has("date-overlap")) return [step("Have the sender send only the dates that are not loaded yet.")];
  if (codes.has("hash-mismatch") || codes.has("count-mismatch")) {
    return [
      step("It was cut short or changed on its way, or its manifest is wrong. Have it sent again, in binary mode."),
      ...correcting,
    ];
  }
  if (codes.has("manifest-missing") || codes.has("manifest-invalid")) {
    const words = "FILE --entity ENTITY --date YYYY-MM-DD -o inbox/NAME";
    return [
      step("Have it sent again with a manifest. To put one on a plain file yourself:", "stamp", words),
      retry("If this sender's files never have a manifest line, say so in the spec"),
    ];
  }
  if (codes.has("unknown-entity")) return [retry("If the entity is new, add a spec for it to the spec folder")];
  if (codes.has("pgp-failed")) return [retry("If a key is missing, store it as the problem says"), resend];
  if (codes.has("convert-failed")) return [resend, retry("If the file is right, mend its converter")];
  if (codes.has("limit")) return [resend, retry("If it really is this large, raise the limit in gateway.yaml")];
  if (codes.has("no-parent")) return [resend, retry("If the rows are right, load what they refer to"), ...correcting];
  return [resend, ...correcting, changeSpec];
}
