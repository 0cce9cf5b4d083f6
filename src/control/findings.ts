// What judging a file showed. It is kept apart from the file's record because it can be long.
import type { Home } from "../home/home.js";
import { groupsOf } from "../values/problem-groups.js";
import type { Problem, ProblemGroup } from "../values/problem.js";
import { statement } from "./control.js";

export interface FileFindings {
  problems: Problem[];
  groups: ProblemGroup[];
  /** The column names as the file spells them. */
  columns: string[] | null;
  /** How many records were found. Null where the file was not read to its end. */
  records: number | null;
}

export const NO_FINDINGS: FileFindings = { problems: [], groups: [], columns: null, records: null };

/** A group with its first message: as much of a file's findings as a list shows or a search reads. */
export type Cause = ProblemGroup & { example: string | null };

const MOST_CAUSES = 20;

/** A test of a row of `files`: it was refused only for the sake of another entity's share. */
export const IS_INNOCENT_SHARE = `(bundle IS NOT NULL AND EXISTS
  (SELECT 1 FROM file_causes AS own WHERE own.fileId = files.id AND own.causes ->> '$[0].code' = 'other-share'))`;

export function saveFindings(home: Home, fileId: number, findings: FileFindings): void {
  statement(home, "DELETE FROM file_findings WHERE fileId = ?").run(fileId);
  if (findings.problems.length === 0) return;
  const causes = groupsOf(findings)
    .slice(0, MOST_CAUSES)
    .map(({ listed: [first], ...group }): Cause => ({ ...group, example: first?.message ?? null }));
  statement(home, "INSERT INTO file_findings VALUES (?, ?)").run(fileId, JSON.stringify(findings));
  statement(home, "INSERT INTO file_causes VALUES (?, ?)").run(fileId, JSON.stringify(causes));
}

export function causesOf(home: Home, fileId: number): Cause[] {
  const row = statement<{ causes: string }>(home, "SELECT causes FROM file_causes WHERE fileId = ?").get(fileId);
  return row ? (JSON.parse(row.causes) as Cause[]) : [];
}

export function findingsOf(home: Home, fileId: number): FileFindings {
  const row = statement<{ findings: string }>(home, "SELECT findings FROM file_findings WHERE fileId = ?").get(fileId);
  return row ? (JSON.parse(row.findings) as FileFindings) : NO_FINDINGS;
}
