// What a sender is told of a file's problems. The messages are written for an admin, who may see everything.
import { BECAUSE } from "../../intake/report/problems.js";
import type { EntitySpec, Specs } from "../../spec/entity-spec.js";
import type { ProblemCode } from "../../values/problem.js";
import { capital } from "../../values/words.js";
import type { ProblemView } from "../file-view.js";

/** These quote only the file itself, its spec and its feed. A code that is not listed gets a message without values. */
const OF_FILE_ALONE: ReadonlySet<ProblemCode> = new Set([
  "manifest-missing",
  "manifest-invalid",
  "unknown-source",
  "count-mismatch",
  "hash-mismatch",
  "columns-mismatch",
  "encoding",
  "row-shape",
  "duplicate-key",
  "limit",
  "maybe-cut",
  "date-overlap",
  "date-passed",
  "mass-delete",
  "repeat-body",
  "date-unexpected",
  "date-gap",
]);

/** Nothing that was read from the file, or from anywhere else, is left. */
export function problemWithoutValues(problem: ProblemView, spec: EntitySpec | undefined): ProblemView {
  const isOwn = spec && [...spec.columns, ...spec.derive].some(({ name }) => name === problem.column);
  return {
    ...problem,
    message: `${capital(BECAUSE[problem.code])}.`,
    column: isOwn ? problem.column : null,
    value: null,
  };
}

/** For the file's own sender, who sees its values and none that is stored. `advice` is for a file that no spec takes. */
export function problemForSender(problem: ProblemView, spec: EntitySpec | undefined, advice: string): ProblemView {
  const plain = problemWithoutValues(problem, spec);
  if (!spec) {
    // The admin's message lists every entity, or every spec's pattern.
    const isUnplaced = /^(manifest-|unknown-entity)/.test(problem.code);
    return isUnplaced ? { ...plain, message: `${plain.message} ${advice}` } : plain;
  }
  if (problem.code !== "bad-value" && problem.code !== "check-failed")
    return OF_FILE_ALONE.has(problem.code) ? problem : plain;
  // A check or a derived column may quote what a lookup has read from the tables.
  const isField = problem.code === "bad-value" && spec.columns.some(({ name }) => name === problem.column);
  const readsTables = spec.lookups.some(({ reads }) => reads.length > 0);
  return isField || !readsTables ? problem : plain;
}

const MOST_LISTED = 10;

export const CHECK_NAME = "Check the file's name, and its manifest line ENTITY|DATE|COUNT|HASH.";

export function howToSend({ entities }: Specs): string {
  const ways = [...entities.values()].map(({ entity, manifest }) =>
    manifest?.name === undefined ? entity : `${entity} (named ${manifest.name})`,
  );
  const listed = ways.slice(0, MOST_LISTED).join(", ") + (ways.length > MOST_LISTED ? " and others" : "");
  return `This token sends ${listed || "no entity that has a spec"}. ${CHECK_NAME}`;
}
