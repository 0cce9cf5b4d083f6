// Who corrected what in a mended file, and why. It quotes values.
import type { FileRecord } from "../../control/files.js";
import { MENDED, mendLogOf, type MendStep } from "../../format/mend/log.js";
import { excerpt } from "../../format/text/fields.js";
import type { Home } from "../../home/home.js";
import { plural } from "../../values/words.js";
import { extractFileOf, isAtHand } from "../places.js";

const MOST_CELLS = 100;

export type Correction = Pick<MendStep, "at" | "who" | "reason"> & { changes: string[] };

/** Oldest first. None once the file has been pruned. */
export function correctionsOf(home: Home, record: FileRecord): Correction[] {
  if (!record.contents?.some((name) => name.startsWith(MENDED)) || !isAtHand(home, record)) return [];
  const log = mendLogOf(extractFileOf(home, record));
  const hasParts = !log?.single || log.steps.some(({ kind }) => kind === "rejects");
  const own = log?.steps.filter(({ entities }) => entities.includes(record.entity!)) ?? [];
  return own.map((step) => ({ at: step.at, who: step.who, reason: step.reason, changes: inWords(step, hasParts) }));
}

function inWords(step: MendStep, hasParts: boolean): string[] {
  if (step.kind === "copy")
    return [`${step.copy}, with ${plural(step.records, "record")}, takes the place of ${step.file}`];
  if (step.kind === "rejects") {
    const leftOut = Object.values({ ...step.leftOut, [step.rows]: [] }).flat().length;
    return [
      `${step.rows}, with ${plural(step.records, "record")}, takes the place of ${plural(leftOut, "rejected row")}`,
    ];
  }
  const cells = step.cells
    .slice(0, MOST_CELLS)
    .map(({ line, column, was, value }) => `line ${line}, ${column}: "${excerpt(was)}" became "${excerpt(value)}"`)
    .map((change) => (hasParts ? `${step.file}, ${change}` : change));
  const more = step.cells.length - MOST_CELLS;
  return more > 0 ? [...cells, `and ${plural(more, "more cell")}`] : cells;
}
