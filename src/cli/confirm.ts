// Shows what a repair will touch, and asks.
import { createInterface } from "node:readline";
import type { Preview } from "../operations/repairs/previewed.js";
import { UsageError } from "../values/errors.js";
import { slotInWords } from "../values/slot.js";
import { visible } from "../values/visible.js";
import { plural, withOthers } from "../values/words.js";
import { print } from "./output.js";
import { changeLines } from "./print-changes.js";

/** Beyond this many, a feed's files are counted and not listed. */
const LISTED = 12;

/** With `--json`, standard output is kept for the files. */
export function note(text: string, json: boolean): void {
  if (json) process.stderr.write(`${visible(text)}\n`);
  else print(visible(text));
}

export async function showPreview(
  { summary, files, exports, notes, changes = [] }: Preview,
  json: boolean,
): Promise<void> {
  const { exportInWords } = await import("../operations/repairs/preview.js");
  const lines = [summary];
  for (const feed of new Set(files.map((file) => file.feed))) {
    const ofFeed = files.filter((file) => file.feed === feed);
    const listed = ofFeed.map(
      ({ id, file, files, date, sequence, rows, becomes }) =>
        `    ${slotInWords({ date, sequence }) || "no date"}  ${becomes.padEnd(12)}  ${withOthers(file, files)} (file ${id}${rows === null ? "" : `, ${plural(rows, "row")}`})`,
    );
    const unlisted = listed.length - LISTED;
    if (unlisted > 1) listed.splice(LISTED - 1, unlisted, `    and ${plural(unlisted, "more file")}, up to`);
    lines.push(`  ${feed ?? "No known feed"}`, ...listed);
  }
  if (exports.length > 0) lines.push("These exports become stale. Send them again afterwards:");
  lines.push(...exports.map((stale) => `    ${exportInWords(stale)}`), ...changes.flatMap(changeLines), ...notes);
  for (const line of lines) note(line, json);
}

/** Throws unless the admin agrees. Without a terminal there is nobody to ask, so it never waits. */
export async function confirm(): Promise<void> {
  if (!process.stdin.isTTY) throw new UsageError("Nothing was changed. To go ahead, add --yes.");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) =>
    terminal.once("close", () => resolve("")).question("Go ahead? [y/N] ", resolve),
  );
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new UsageError("Nothing was changed.");
}
