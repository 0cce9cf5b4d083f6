// Whether a file whose rows have been judged may load. Pure.
import type { Allowance, EntitySpec } from "../spec/entity-spec.js";
import { problem, type Problem } from "../values/problem.js";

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

export function massDelete(spec: EntitySpec, deleted: number, currentRows: number): Problem | null {
  if (spec.mode !== "snapshot" || deleted === 0) return null;
  const isAll = deleted >= currentRows;
  if (!isAll && (deleted <= DELETIONS_ALWAYS_ALLOWED || !exceeds(deleted, spec.maxDeleted, currentRows))) return null;
  const allowed = "rows" in spec.maxDeleted ? `${spec.maxDeleted.rows} rows` : `${spec.maxDeleted.percent}%`;
  const how = isAll
    ? `every one of the ${currentRows} current rows`
    : `${deleted} of the ${currentRows} current rows (${Math.round((100 * deleted) / currentRows)}%), and maxDeleted is ${allowed}`;
  return problem(
    "mass-delete",
    `This snapshot would delete ${how}. Ask the sender whether it is the whole set; if it is, approve it.`,
  );
}
