// What judging a file showed. It is kept apart from the file's record because it can be long.
import type { Home } from "../home/home.js";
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

export function saveFindings(home: Home, fileId: number, findings: FileFindings): void {
  if (findings.problems.length === 0) statement(home, "DELETE FROM file_findings WHERE fileId = ?").run(fileId);
  else statement(home, "INSERT OR REPLACE INTO file_findings VALUES (?, ?)").run(fileId, JSON.stringify(findings));
}

export function findingsOf(home: Home, fileId: number): FileFindings {
  const row = statement<{ findings: string }>(home, "SELECT findings FROM file_findings WHERE fileId = ?").get(fileId);
  return row ? (JSON.parse(row.findings) as FileFindings) : NO_FINDINGS;
}
