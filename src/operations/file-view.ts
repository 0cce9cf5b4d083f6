import { withoutValues } from "../alerts/without-values.js";
import type { FileRecord, FileStatus } from "../control/files.js";
import { findingsOf } from "../control/findings.js";
import { sentNames } from "../format/mend/log.js";
import type { Home } from "../home/home.js";
import { BECAUSE } from "../intake/report/problems.js";
import type { Specs } from "../spec/entity-spec.js";
import type { Counts } from "../values/feed.js";
import type { Problem } from "../values/problem.js";

export type ProblemView = Pick<Problem, "code" | "message" | "file" | "line" | "column" | "value" | "level">;

/** The object that `--json` prints for a file. */
export interface FileView {
  /** Null for a file that was only checked. */
  id: number | null;
  file: string;
  entity: string | null;
  source: string | null;
  date: string | null;
  /** Where its feed has several files a date. */
  sequence?: number;
  /** For a delivery of several files: all of them. */
  files?: string[];
  status: FileStatus | "valid" | "invalid";
  counts: Counts | null;
  problems: ProblemView[];
  /** How many problems there are besides those listed. */
  moreProblems?: number;
  /** Why it waits, where that is no problem of its own. */
  reason?: string;
  /** Set once `prune` has deleted it from the archive. */
  pruned?: true;
}

export const fileView = (home: Home, record: FileRecord): FileView => viewOf(record, findingsOf(home, record.id));

export function viewOf(record: FileRecord, findings: Parameters<typeof problemViews>[0]): FileView {
  const { id, name, entity, source, date, sequence, status, counts, reason } = record;
  const contents = sentNames(record.contents);
  return {
    id,
    file: name,
    entity,
    source,
    date,
    ...(sequence !== null && { sequence }),
    ...(contents && { files: contents }),
    status,
    counts,
    ...problemViews(findings),
    ...(reason && { reason }),
    ...(record.path === null && status !== "arriving" && { pruned: true }),
  };
}

export function problemViews(findings: { problems: Problem[]; groups: { count: number }[] }) {
  const problems = findings.problems.map(({ code, message, file, line, column, value, level }): ProblemView => {
    return { code, message, ...(file !== undefined && { file }), line, column, value, ...(level && { level }) };
  });
  const moreProblems = findings.groups.reduce((total, { count }) => total + count, 0) - problems.length;
  return { problems, ...(moreProblems > 0 && { moreProblems }) };
}

/** For a log or a hook, which are elsewhere. What was read as the manifest of an unknown entity may be somebody's data. */
export function withoutData(specs: Specs, file: FileView): FileView {
  return {
    ...file,
    ...(!specs.entities.has(file.entity ?? "") && { entity: null, source: null, date: null, sequence: undefined }),
    problems: file.problems.map((problem) => ({
      ...problem,
      message: BECAUSE[problem.code],
      column: null,
      value: null,
    })),
    reason: file.reason && withoutValues(file.reason),
  };
}
