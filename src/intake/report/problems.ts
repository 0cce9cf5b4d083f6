// Problems in words: like ones together, and each bad line under its column names.
import type { FileFindings } from "../../control/findings.js";
import { sqlName } from "../../spec/sql-name.js";
import { groupsOf } from "../../values/problem-groups.js";
import type { Problem, ProblemCode } from "../../values/problem.js";
import { visible } from "../../values/visible.js";
import { number, plural, problemInWords } from "../../values/words.js";

const WIDTH = 110;
const WIDEST_CELL = 48;
/** How many problems of a group are shown with their records. The rest get a line each. */
const SHOWN_IN_FULL = 3;

/** Each ends the sentence "This file was not loaded, because …". */
export const BECAUSE: Record<ProblemCode, string> = {
  "manifest-missing": "it has no manifest line",
  "manifest-invalid": "its manifest cannot be used",
  "unknown-entity": "its entity is not one that is expected here",
  "unknown-source": "its source does not fit its spec",
  "count-mismatch": "it does not hold the number of records that its manifest states",
  "hash-mismatch": "it does not match its hash, signature or control total",
  "columns-mismatch": "its columns do not match its spec",
  encoding: "its bytes do not fit its encoding",
  "row-shape": "it has lines that are not whole records",
  "bad-value": "it has values that its spec does not allow",
  "duplicate-key": "it has rows with one key and different values",
  "no-parent": "it has rows that refer to something that is not loaded",
  "check-failed": "it fails a check",
  limit: "it is past a limit",
  "convert-failed": "it could not be converted",
  "pgp-failed": "its PGP could not be opened or checked",
  "maybe-cut": "it may be cut short within its last value",
  "date-overlap": "its dates overlap dates that are already loaded",
  "date-passed": "its feed is already at or past its date",
  "mass-delete": "it would delete more rows than its spec allows",
  unusual: "it is unlike its feed's earlier files",
  "repeat-body": "it repeats the rows of an earlier file",
  "date-unexpected": "its date is not one that its feed expects",
  "date-gap": "an earlier date has not been loaded",
  "parent-behind": "an entity that it looks up is not up to its date",
  "other-share": "another entity's share of it cannot load",
};

export function summaryOf(findings: FileFindings): string {
  const first = findings.problems.find(({ level }) => level !== "warn") ?? findings.problems[0]!;
  const total = totalOf(findings);
  return BECAUSE[first.code] + (total > 1 ? ` (${plural(total, "problem")} in all)` : "");
}

function totalOf(findings: Pick<FileFindings, "problems" | "groups">): number {
  return groupsOf(findings).reduce((total, { count }) => total + count, 0);
}

/** A paragraph for each group. */
export function problemsSection(findings: FileFindings): string[][] {
  return groupsOf(findings).map(({ code, column, cause, level, count, hint, listed }, index) => {
    const what = visible([column, cause].filter(Boolean).join(": "));
    const heading = [
      `${level === "warn" ? "WARNING" : "PROBLEM"} ${index + 1}: ${code}`,
      what,
      count > 1 && `${number(count)} times`,
    ];
    const examples = listed.flatMap((problem, at) =>
      at < SHOWN_IN_FULL
        ? [...wrap(problemInWords(problem), "  "), ...recordOf(problem, findings.columns)]
        : [`  ${problemInWords(problem)}`],
    );
    return [
      heading.filter(Boolean).join(", "),
      ...(hint ? [...wrap(`Hint: ${visible(hint)}`, "  "), ""] : []),
      ...(examples.at(-1) === "" ? examples.slice(0, -1) : examples),
      ...(count > listed.length ? [`  … and ${number(count - listed.length)} more, not listed.`] : []),
    ];
  });
}

export function wrap(text: string, indent = ""): string[] {
  const lines = [indent];
  for (const word of text.trim().split(" ")) {
    const line = lines.at(-1)!;
    if (line.trim() === "") lines[lines.length - 1] = line + word;
    else if (line.length + 1 + word.length > WIDTH) lines.push(indent + word);
    else lines[lines.length - 1] = `${line} ${word}`;
  }
  return lines;
}

/** The record's values under their column names, with the bad one marked. A wide record is cut down around it. */
function recordOf({ fields, record, column, value }: Problem, names: string[] | null): string[] {
  if (!fields || !names) return record === undefined ? [] : ["", `      ${visible(record)}`, ""];
  const bad = badField(fields, names, column, value);
  const cells = Array.from({ length: Math.max(names.length, fields.length) }, (_, at) => {
    const texts = [cut(names[at] ?? "(extra)"), cut(fields[at] ?? "(missing)")];
    const width = Math.max(...texts.map((text) => text.length), 1);
    const isBad = at === bad || at >= names.length || at >= fields.length;
    return [...texts, isBad ? "^".repeat(texts[1]!.length || width) : ""].map((text) => text.padEnd(width));
  });

  const shown = windowAround(
    cells.map(([text]) => text!.length + 3),
    bad < 0 ? Math.min(names.length, fields.length) - 1 : bad,
  );
  const rows = [0, 1, 2].map((row) => {
    const more = row === 2 ? " " : "…";
    const texts = [
      shown.start > 0 && more,
      ...cells.slice(shown.start, shown.end).map((cell) => cell[row]),
      shown.end < cells.length && more,
    ];
    return `      ${texts.filter(Boolean).join(row === 2 ? "   " : " | ")}`.trimEnd();
  });
  return ["", ...rows.filter(Boolean), ""];
}

/** The file may call the column by an alias, or by a name that another column nearly has, so the value decides first. */
function badField(fields: string[], names: string[], column: string | null, value: string | null): number {
  const named = [...names.keys()].filter((at) => column !== null && sqlName(names[at]!) === sqlName(column));
  const holdsValue = (at: number) => value !== null && fields[at]?.trim() === value;
  const exact = named.find((at) => names[at] === column);
  const likeliest = exact === undefined ? named : [exact, ...named];
  return [...likeliest, ...fields.keys()].find(holdsValue) ?? likeliest[0] ?? -1;
}

function windowAround(widths: number[], centre: number): { start: number; end: number } {
  let [start, end] = [Math.max(centre, 0), Math.max(centre, 0) + 1];
  for (let room = WIDTH - 10 - (widths[start] ?? 0), grew = true; grew;) {
    grew = false;
    if (start > 0 && widths[start - 1]! <= room) [room, grew] = [room - widths[--start]!, true];
    if (end < widths.length && widths[end]! <= room) [room, grew] = [room - widths[end++]!, true];
  }
  return { start, end };
}

function cut(text: string): string {
  const characters = [...visible(text)];
  return characters.length > WIDEST_CELL ? `${characters.slice(0, WIDEST_CELL - 1).join("")}…` : characters.join("");
}
