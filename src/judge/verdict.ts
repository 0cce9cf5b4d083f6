// Whether a file whose rows have been judged may load. Pure.
import type { Allowance, EntitySpec } from "../spec/entity-spec.js";
import { sqlName } from "../spec/sql-name.js";
import { problem, type Problem, type ProblemGroup } from "../values/problem.js";
import { number, plural } from "../values/words.js";

/** A small table may lose any share of its rows but all of them. */
const DELETIONS_ALWAYS_ALLOWED = 10;

function exceeds(count: number, allowance: Allowance, of: number): boolean {
  return "rows" in allowance ? count > allowance.rows : count * 100 > allowance.percent * of + 1e-7;
}

export function rejectsAllowed(
  spec: EntitySpec,
  { rejected, keyless }: { rejected: number; keyless: number },
  received: number,
): boolean {
  // A snapshot's row with no key to trust could be any stored row, which would then be deleted.
  return !exceeds(rejected, spec.maxRejects, received) && !(spec.mode === "snapshot" && keyless > 0);
}

const inWords = (allowance: Allowance) =>
  "rows" in allowance ? plural(allowance.rows, "row") : `${allowance.percent}%`;

/** Where a spec allows rejects and they were not allowed, tells why beside the problems that are to blame. */
export function withRefusalHint(
  spec: EntitySpec,
  groups: ProblemGroup[],
  rejected: number,
  received: number,
): ProblemGroup[] {
  const { maxRejects } = spec;
  if (("rows" in maxRejects ? maxRejects.rows : maxRejects.percent) === 0) return groups;
  const tooMany = exceeds(rejected, maxRejects, received);
  const why = tooMany
    ? `${number(rejected)} of the ${plural(received, "row")} cannot load, and maxRejects is ${inWords(maxRejects)}.`
    : "maxRejects does not cover a snapshot's row whose key cannot be read: the row that it stands for would be deleted.";
  const hidesKey = ({ code, column }: ProblemGroup) =>
    code === "row-shape" || code === "encoding" || (code === "bad-value" && spec.key.includes(sqlName(column ?? "")));
  const blamed = (tooMany ? undefined : groups.find(hidesKey)) ?? groups[0];
  return groups.map((group) =>
    group === blamed ? { ...group, hint: group.hint ? `${group.hint} ${why}` : why } : group,
  );
}

export function massDelete(spec: EntitySpec, deleted: number, currentRows: number): Problem | null {
  if (spec.mode !== "snapshot" || deleted === 0) return null;
  const isAll = deleted >= currentRows;
  if (!isAll && (deleted <= DELETIONS_ALWAYS_ALLOWED || !exceeds(deleted, spec.maxDeleted, currentRows))) return null;
  const how = isAll
    ? `every current row (${number(currentRows)})`
    : `${deleted} of the ${currentRows} current rows (${Math.round((100 * deleted) / currentRows)}%), and maxDeleted is ${inWords(spec.maxDeleted)}`;
  return problem(
    "mass-delete",
    `This snapshot would delete ${how}. Ask the sender whether it is the whole set; if it is, approve it.`,
  );
}
