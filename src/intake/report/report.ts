// The plain-text report that lies beside a quarantined file, and that `gateway show` prints for any file.
import { decisionsAbout } from "../../control/decisions.js";
import { historyOf, sharesOf, type FileRecord } from "../../control/files.js";
import { findingsOf, type FileFindings } from "../../control/findings.js";
import { sentNames } from "../../format/mend/log.js";
import type { Home } from "../../home/home.js";
import { originName } from "../../spec/inbox-settings.js";
import { compareText } from "../../values/compare.js";
import { feedName } from "../../values/feed.js";
import { FAR_PAST_COUNT } from "../../values/problem.js";
import { slotInWords } from "../../values/slot.js";
import { visible } from "../../values/visible.js";
import { countsInWords, datesInWords, instantInWords, listed, number, plural } from "../../values/words.js";
import { correctionsOf } from "./corrections.js";
import { nextSteps } from "./next-steps.js";
import { problemsSection, summaryOf, wrap } from "./problems.js";

export function reportOf(home: Home, record: FileRecord): string {
  const findings = findingsOf(home, record.id);
  const sections = [
    [`${record.status.toUpperCase()}: ${visible(record.name)} (file ${record.id})`],
    wrap(whatHappened(record, findings)),
    facts(home, record, findings),
    ...problemsSection(findings),
    titled("WHAT TO DO", nextSteps(home, record, findings)),
    titled("CORRECTIONS", corrections(home, record)),
    titled("HISTORY", history(home, record)),
  ];
  const written = sections.filter((lines) => lines.length > 0);
  return `${written.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}

export function whatHappened(record: FileRecord, findings: FileFindings): string {
  const why = visible(record.reason ?? "");
  const summary = findings.problems.length > 0 ? summaryOf(findings) : null;
  switch (record.status) {
    case "quarantined":
      return `This file was not loaded, because ${summary}. No table was changed.`;
    case "held":
      if (findings.problems[0]?.awaited?.includes("#"))
        return `This file is waiting, because ${findings.problems[0].awaited} has not been loaded. It will load by itself when it can.`;
      if (summary) return `This file is waiting, because ${summary}. It will load by itself when it can.`;
      return `This file is safe in the home, and waits to be loaded. ${why}`;
    case "arriving":
      if (record.sighting?.awaited) return `This file stays in its inbox until its delivery is complete. ${why}`;
      return `This file may still be being written, so it has not been taken. ${why}`;
    case "loaded":
      return summary ? `This file was loaded, although ${summary}.` : "This file was loaded.";
    case "duplicate":
      return "This file has the same body as the one loaded for its feed and date, so nothing was changed.";
    case "discarded":
      return "An admin gave this file up.";
    case "replaced":
      return "Another file was loaded for this one's feed and date.";
    case "rewound":
      return "This file's load was undone.";
  }
}

function facts(home: Home, record: FileRecord, { records, problems }: FileFindings): string[] {
  const { entity, source, date, sequence, manifest, counts } = record;
  const others = sharesOf(home, record).filter(({ id }) => id !== record.id);
  const has = (code: string) => problems.some((problem) => problem.code === code);
  const found = records ?? counts?.received ?? null;
  const atLeast = problems.some(({ cause }) => cause === FAR_PAST_COUNT) ? "at least " : "";
  const hashFound = has("hash-mismatch") ? "the file does not match it" : record.sound ? "the file matches it" : null;
  const rows: [string, string | null | false][] = [
    ["Feed", entity && feedName({ entity, source })],
    ["Date", date && slotInWords({ date: datesInWords(manifest?.from, date), sequence })],
    ["Files", listed(sentNames(record.contents) ?? [])],
    ["Also holds", others.map((other) => `${other.entity} (file ${other.id})`).join(", ")],
    [
      "Records",
      beside(
        manifest?.count == null ? null : number(manifest.count),
        found === null ? null : `found ${atLeast}${number(found)}`,
      ),
    ],
    ["Hash", manifest?.hash ? beside(manifest.hash, hashFound) : null],
    ["Rows", record.status === "loaded" && counts && countsInWords(counts)],
    ["Size", plural(record.size, "byte")],
    ["Came from", originName(home.settings.inboxes, record)],
    ["Lies at", record.status !== "arriving" && (record.path ? `${record.path} in ${home.dir}` : "deleted")],
    ["Approved", record.waived.join(", ")],
  ];
  return rows.filter(([, value]) => value).map(([label, value]) => `  ${label.padEnd(11)}${visible(value as string)}`);
}

function beside(stated: string | null, found: string | null): string {
  return [stated && `the manifest says ${stated}`, found].filter(Boolean).join("; ");
}

/** What was decided about a file, and what became of it, oldest first. */
export function eventsOf(home: Home, id: number): { at: string; what: string; reason: string | null }[] {
  return [
    ...decisionsAbout(home, id).map(({ at, who, action, reason }) => ({ at, what: `${action} by ${who}`, reason })),
    ...historyOf(home, id).map(({ at, status }) => ({ at, what: status, reason: null })),
  ].sort((a, b) => compareText(a.at, b.at));
}

function history(home: Home, { id }: FileRecord): string[] {
  return eventsOf(home, id).map(
    ({ at, what, reason }) => `  ${instantInWords(at)} UTC  ${visible(reason ? `${what}: ${reason}` : what)}`,
  );
}

function corrections(home: Home, record: FileRecord): string[] {
  return correctionsOf(home, record).flatMap(({ at, who, reason, changes }) => [
    `  ${instantInWords(at)} UTC  ${visible(`by ${who}: ${reason}`)}`,
    ...changes.map((change) => `    ${visible(change)}`),
  ]);
}

function titled(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [title, ...lines] : [];
}
