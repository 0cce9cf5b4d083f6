// Holds the number of records to what the manifest and the trailers state.
import { FAR_PAST_COUNT, type Problem, problem } from "../../values/problem.js";
import { plural } from "../../values/words.js";
import { strayQuoteMessage } from "../text/batcher.js";
import type { NameRows } from "../text/name-rows.js";
import type { Tally } from "./tally.js";
import type { StatedCount } from "./stated-lines.js";

/** A count, and the lines that a sender may have counted though they are no records. */
export interface Counted extends Tally {
  /** How many lines that are not blank lie above the column names. */
  titles: number;
  nameRows: NameRows;
}

function advice(surplus: number, titles: number, { nameRows, firstNarrow }: Counted): string {
  if (surplus === -nameRows.count) {
    const others = nameRows.count > 1 ? ` and ${nameRows.count - 1} more like it` : "";
    return `The count includes line ${nameRows.firstLine}${others}: a repeated column-name row, or a rule of dashes under one, is not a record. Have it left out of the count.`;
  }
  if (surplus === -titles)
    return "The lines above the column names were probably counted too. Remove them, or correct the count.";
  if (surplus === -1) return "It was cut short or lost a row, or the sender counted the column-name row too.";
  if (surplus < 0) return "It was probably cut short. Ask for it again.";
  if (firstNarrow !== undefined)
    return `Line ${firstNarrow} has too few fields: it is not a record, or a value there holds a line break and is not in quotes.`;
  return "Rows were added, or a value holds a line break and is not in quotes. Ask for it again.";
}

/** For a file that was not read to its end. */
export function farPastCount({ count, line }: StatedCount, records: number): Problem {
  const message = `The manifest counts ${count} record${count === 1 ? "" : "s"}, but the file has at least ${records}, so the rest was not read. Ask for it again, with its true count.`;
  return problem("count-mismatch", message, { line, cause: FAR_PAST_COUNT });
}

export function countProblems(counted: Counted, stated: StatedCount[]): Problem[] {
  const { records, strayQuote, titles } = counted;
  const quoteMessage = strayQuote && strayQuoteMessage(strayQuote);
  const wrong = stated.filter(({ count }) => count !== records);
  const problems = wrong.map(({ count, by, line, moreLines }) => {
    const besides = moreLines ? ` besides ${plural(moreLines, "other line")}` : "";
    const finding = `The ${by} counts ${count} record${count === 1 ? "" : "s"}${besides}, but the file has ${records}.`;
    const cause = advice(records - count, by === "manifest" ? titles : 0, counted);
    return strayQuote && records < count
      ? problem("count-mismatch", `${finding} ${quoteMessage}`, { line: strayQuote.line, cause: "stray quote" })
      : problem("count-mismatch", `${finding} ${cause}`, { line });
  });
  // The swallowed rows are lost to every check, so no allowance for rejects may let this through.
  const losesRows = strayQuote?.certain && (stated.length === 0 || wrong.length > 0);
  if (losesRows) problems.push(problem("row-shape", quoteMessage!, { line: strayQuote.line, cause: "stray quote" }));
  return problems;
}
