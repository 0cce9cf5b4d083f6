import type { KeyEvent, Reconciliation } from "../operations/audit.js";
import { checkedFigures, verdictOf } from "../operations/checked-figures.js";
import { feedName } from "../values/feed.js";
import { slotInWords } from "../values/slot.js";
import { visible } from "../values/visible.js";
import { keyInWords, number, plural } from "../values/words.js";
import { paint, print, quotedOrNull } from "./output.js";
import { printTable } from "./table.js";

const MOST_DIFFERENCES = 50;
const MOST_MEASURES = 40;

const COLOURS = { agrees: "green", differs: "red", "partly checked": "yellow", "not checked": "yellow" } as const;

const say = (text: string) => print(visible(text));

export function printHistory(events: KeyEvent[]): void {
  for (const [at, event] of events.entries()) {
    const { key, change, validFrom, sequence, values, changed, file, fileId, line } = event;
    if (events[at - 1]?.source !== event.source)
      print(`${at > 0 ? "\n" : ""}${paint("bold", visible(`${feedName(event)}, ${keyInWords(key)}`))}`);
    say(
      `${slotInWords({ date: validFrom, sequence })}  ${change.padEnd(8)}  ${file ?? "an unknown file"}${fileId ? ` (file ${fileId})` : ""}${line ? `, line ${line}` : ""}`,
    );
    for (const { column, from, to } of changed) say(`    ${column}: ${quotedOrNull(from)} -> ${quotedOrNull(to)}`);
    if (change !== "inserted") continue;
    for (const [column, value] of Object.entries(values!))
      if (!(column in key)) say(`    ${column}: ${quotedOrNull(value)}`);
  }
}

export function printReconciliation(result: Reconciliation): void {
  const { loads, filesRead, differingRows, differences, findings, unchecked } = result;
  const read = loads === 0 ? "nothing has loaded" : `${number(filesRead)} of ${plural(loads, "file")} read`;
  const rows = differingRows > 0 ? `, ${plural(differingRows, "row")} not as the archive has it` : "";
  const verdict = verdictOf(result);
  print(`${paint(COLOURS[verdict], verdict.padEnd(8))} ${feedName(result)} (${read}${rows})`);
  if (loads + differingRows > 0) printMeasures(result);

  for (const { table, kind, source, key, date, sequence, file, line, columns } of differences.slice(
    0,
    MOST_DIFFERENCES,
  )) {
    const row = [source, keyInWords(key)].filter(Boolean).join(", ") || "a row";
    const what = {
      changed: "changed",
      missing: "missing from the table",
      added: "in the table, but not in the archive",
    }[kind];
    say(
      `  ${table}: ${row}: ${what}${file && kind !== "added" ? ` (${slotInWords({ date, sequence })}, ${file} line ${line})` : ""}`,
    );
    for (const { column, archive, stored } of columns)
      say(`      ${column} is ${quotedOrNull(stored)}, and should be ${quotedOrNull(archive)}`);
  }
  if (differingRows > MOST_DIFFERENCES)
    print(
      `  And ${number(differingRows - MOST_DIFFERENCES)} more. --json and the report list the first ${number(differences.length)}.`,
    );
  for (const finding of findings) say(`  ${finding}`);
  for (const note of unchecked) say(`  Not checked: ${note}`);
  if (differingRows > 0) print(`  To put the tables back as the archive has them: gateway rebuild ${result.entity}`);
  print();
}

/** Every figure that differs, and of the rest the row counts and the current rows' own. */
function printMeasures(result: Reconciliation): void {
  const wanted = checkedFigures(result).map(({ table, figures }) =>
    figures.filter(
      ({ name, stored, finding }) =>
        finding === "differs" || name === "rows" || (table === "current" && stored !== "0"),
    ),
  );
  const rows = wanted
    .flatMap((figures) => figures.slice(0, MOST_MEASURES))
    .map(({ table, name, archive, stored, finding }) => [
      "",
      table,
      name,
      { text: archive ?? "unknown", right: true },
      { text: stored, right: true },
      finding === "agrees" ? null : { text: finding, colour: COLOURS[finding] },
    ]);
  printTable(["", "table", "measure", "archive", "table", ""], rows);
  const unlisted = wanted.flat().length - rows.length;
  if (unlisted > 0) print(`  And ${plural(unlisted, "more figure")}. --json and the report list them all.`);
}

/** A figure that was taken from the table itself, for want of a file, is not passed off as the archive's. */
export function reconciliationJson(result: Reconciliation) {
  const tables = checkedFigures(result).map(({ table, figures }) => ({
    table,
    measures: figures.map(({ name, archive, stored }) => ({ name, archive, stored })),
  }));
  return { ...result, verdict: verdictOf(result), tables };
}
