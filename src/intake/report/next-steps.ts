// The commands that mend each kind of trouble, ready to paste.
import type { FileRecord } from "../../control/files.js";
import type { FileFindings } from "../../control/findings.js";
import type { Home } from "../../home/home.js";
import { feedName } from "../../values/feed.js";
import { WAIVABLE_CODES } from "../../values/problem.js";
import { visible } from "../../values/visible.js";
import { instantInWords } from "../../values/words.js";
import { MOST_CRASHES } from "../neighbours.js";
import { wrap } from "./problems.js";

/** When a step applies, and its command if it has one. */
type Step = [when: string, command?: string];

export function nextSteps(home: Home, record: FileRecord, findings: FileFindings): string[] {
  const steps = stepsFor(record, findings);
  const lines = steps.flatMap(([when, command]) => [
    ...wrap(visible(when), "  "),
    ...(command ? [`      gateway ${command}`] : []),
  ]);
  const hasCommands = steps.some(([, command]) => command);
  return hasCommands ? [...lines, `  Run commands in ${visible(home.dir)}, or name that folder with --home.`] : lines;
}

export function stepsFor(record: FileRecord, { problems }: FileFindings): Step[] {
  const { id, status, entity, source, sighting } = record;
  const codes = new Set(problems.filter(({ level }) => level !== "warn").map(({ code }) => code));
  const discard: Step = ["To give this file up:", `discard ${id} --reason "why"`];

  if (status === "quarantined") return [...mendingSteps(id, codes), discard];
  if (status === "rewound") return [["To load it again:", `retry ${id}`]];
  if (status === "arriving" && sighting?.state === "short") {
    const when = `${instantInWords(new Date(sighting.readyAt).toISOString())} UTC`;
    return [
      [`Let the sender finish it, or have it sent again. If it does not change, it is judged as it is at ${when}.`],
    ];
  }
  if (status === "loaded" && codes.has("no-parent")) {
    return [["Once the missing parents have loaded, give the rejected rows another chance:", `retry ${id}`]];
  }
  if (status !== "held") return [];
  if (codes.has("date-gap")) {
    const feed = visible(feedName({ entity: entity!, source }));
    const [, date] = /gateway skip \S+ (\S+)/.exec(problems[0]!.message) ?? [];
    if (!date) return [["See what the earlier file is waiting for:", `files --feed ${feed}`], discard];
    return [["Have the missing file sent. If it will never come:", `skip ${feed} ${date} --reason "why"`], discard];
  }
  if (codes.has("parent-behind")) return [["See what the other entity is waiting for:", "status"], discard];
  if (record.crashes >= MOST_CRASHES) return [["Once the cause of the crashes is put right:", `retry ${id}`], discard];
  return record.reason ? [["Put the cause right. Unless gateway serve is running, then:", "run"], discard] : [];
}

function mendingSteps(id: number, codes: Set<string>): Step[] {
  const retry = `retry ${id}`;
  const resend: Step = ["If the file is wrong, have a corrected one sent. It takes this one's place by itself."];
  if ([...codes].every((code) => WAIVABLE_CODES.some((waivable) => waivable === code))) {
    return [["If the file is right as it is:", `approve ${id} --reason "why"`], resend];
  }
  if (codes.has("date-passed")) {
    return [["If it corrects what was loaded, put it into its place in history:", `replace ${id} --reason "why"`]];
  }
  if (codes.has("date-overlap")) return [["Have the sender send only the dates that are not loaded yet."]];
  if (codes.has("hash-mismatch") || codes.has("count-mismatch")) {
    return [["It was cut short or changed on its way, or its manifest is wrong. Have it sent again, in binary mode."]];
  }
  if (codes.has("manifest-missing") || codes.has("manifest-invalid")) {
    return [
      [
        "Have it sent again with a manifest. To put one on a plain file yourself:",
        "stamp FILE --entity ENTITY --date YYYY-MM-DD -o inbox/NAME",
      ],
      ["If this sender's files never have a manifest line, say so in the spec, then:", retry],
    ];
  }
  if (codes.has("unknown-entity"))
    return [["If the entity is new, add a spec for it to the spec folder, then:", retry]];
  if (codes.has("limit"))
    return [resend, ["If it really is this large, raise the limit in gateway.yaml, then:", retry]];
  if (codes.has("no-parent")) return [resend, ["If the rows are right, load what they refer to, then:", retry]];
  return [resend, ["If the file is right and the spec is not, change the spec, then:", retry]];
}
