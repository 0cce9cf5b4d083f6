// What each entity's last reconciliation found, and whether that still holds.
import { lastReconciliation } from "../../audit/reconciliation.js";
import { isRepairedSince } from "../../control/decisions.js";
import { checkedFigures, verdictOf } from "../checked-figures.js";
import { valuesOnly, type ViewerContext } from "./viewer.js";

const MOST_DIFFERENCES = 50;
/** Of each table, those that differ first. */
const MOST_FIGURES = 20;

/** Null where the entity has had none. */
export function reconciliationOf(viewer: ViewerContext, entity: string) {
  const found = lastReconciliation(viewer.home, entity);
  if (!found) return null;
  const { at, loads, filesRead, differingRows, differences, findings, unchecked } = found;
  if (isRepairedSince(viewer.home, entity, at)) return { status: "out of date", at };

  const tables = checkedFigures(found).map(({ figures }) =>
    figures.toSorted((a, b) => Number(b.finding === "differs") - Number(a.finding === "differs")),
  );
  const figures = tables.flatMap((each) => each.slice(0, MOST_FIGURES));
  const details = {
    figures,
    moreFigures: tables.flat().length - figures.length,
    differences: differences.slice(0, MOST_DIFFERENCES),
    findings,
    unchecked,
  };
  return { status: verdictOf(found), at, loads, filesRead, differingRows, details: valuesOnly(viewer, details) };
}
