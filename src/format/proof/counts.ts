// Holds the number of records to what the manifest and the trailers state.
import { type Problem, problem } from "../../values/problem.js";
import { strayQuoteMessage } from "../text/batcher.js";
import type { Tally } from "./tally.js";
import type { StatedCount } from "./trailers.js";

function advice(surplus: number, titles: number, firstNarrow: number | undefined): string {
  if (surplus === -titles)
    return "The lines above the column names were probably counted too. Remove them, or correct the count.";
  if (surplus === -1) return "It was cut short or lost a row, or the sender counted the column-name row too.";
  if (surplus < 0) return "It was probably cut short. Ask for it again.";
  if (firstNarrow !== undefined)
    return `Line ${firstNarrow} has too few fields: it is not a record, or a value there holds a line break and is not in quotes.`;
  return "Rows were added, or a value holds a line break and is not in quotes. Ask for it again.";
}

export function countProblems(
  { records, strayQuote, firstNarrow }: Tally,
  stated: StatedCount[],
  titles = 0,
): Problem[] {
  const quoteMessage = strayQuote && strayQuoteMessage(strayQuote.line, strayQuote.swallowed);
  const wrong = stated.filter(({ count }) => count !== records);
  const problems = wrong.map(({ count, by, line }) => {
    const finding = `The ${by} counts ${count} record${count === 1 ? "" : "s"}, but the file has ${records}.`;
    const cause = advice(records - count, by === "manifest" ? titles : 0, firstNarrow);
    return strayQuote && records < count
      ? problem("count-mismatch", `${finding} ${quoteMessage}`, { line: strayQuote.line, cause: "stray quote" })
      : problem("count-mismatch", `${finding} ${cause}`, { line });
  });
  // The swallowed rows are lost to every check, so no allowance for rejects may let this through.
  const losesRows = strayQuote?.certain && (stated.length === 0 || wrong.length > 0);
  if (losesRows) problems.push(problem("row-shape", quoteMessage!, { line: strayQuote.line, cause: "stray quote" }));
  return problems;
}
