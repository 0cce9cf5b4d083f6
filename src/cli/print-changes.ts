import type { FileChanges } from "../operations/changes/changes.js";
import { changesInWords } from "../operations/changes/words.js";
import { keyInWords, number, plural } from "../values/words.js";
import { quotedOrNull } from "./output.js";

const MOST_COLUMNS = 30;

/** They hold a sender's text, which must be made visible. */
export function changeLines(changes: FileChanges): string[] {
  const { counts, columns } = changes;
  const keys = (title: string, kind: "inserted" | "deleted") => {
    const more = counts[kind] - changes[kind].length;
    const listed = [...changes[kind].map(keyInWords), ...(more > 0 ? [`and ${number(more)} more`] : [])];
    return counts[kind] === 0 ? [] : [`  ${title}:`, ...listed.map((line) => `    ${line}`)];
  };
  return [
    changesInWords(changes),
    ...keys("Deleted", "deleted"),
    ...keys("Inserted", "inserted"),
    ...columns
      .slice(0, MOST_COLUMNS)
      .flatMap(({ column, count, examples }) => [
        `  ${column}, in ${plural(count, "row")}:`,
        ...examples.map(({ key, from, to }) => `    ${keyInWords(key)}: ${quotedOrNull(from)} -> ${quotedOrNull(to)}`),
      ]),
    ...(columns.length > MOST_COLUMNS ? [`  And ${plural(columns.length - MOST_COLUMNS, "more column")}.`] : []),
  ];
}
