// What a reconciliation can vouch for. Where a file could not be read, its rows were taken from the table itself.
import type { Reconciliation } from "./reconciliation.js";

type Finding = "agrees" | "differs" | "not checked";

const hasGaps = ({ filesRead, loads }: Reconciliation) => filesRead < loads;

export function verdictOf(result: Reconciliation): "agrees" | "differs" | "partly checked" {
  return result.status === "agrees" && hasGaps(result) ? "partly checked" : result.status;
}

/** `archive` is null where the figure owes something to the table. The import table's come from files alone. */
export function checkedFigures(result: Reconciliation) {
  return result.tables.map(({ table, measures }) => {
    const isFromFiles = table === "import" || !hasGaps(result);
    const figures = measures.map(({ name, archive, stored }) => {
      const finding: Finding = archive !== stored ? "differs" : isFromFiles ? "agrees" : "not checked";
      return { table, name, archive: isFromFiles ? archive : null, stored, finding };
    });
    return { table, figures };
  });
}
