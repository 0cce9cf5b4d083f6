import type { Command } from "commander";
import { datesInWords, plural } from "../../values/words.js";
import { examples, homeOf, wantsJson } from "../context.js";
import { print, printJson, warn } from "../output.js";

interface ExportFlags {
  asOf?: string;
  changes?: boolean;
  since?: string;
  out?: string;
  encryptTo?: string;
}

export function addExportCommands(program: Command): void {
  program
    .command("export")
    .description("write an entity's rows to a file, with a manifest")
    .addHelpText("after", "\nLoading the file gives the same rows again.")
    .argument("<entity>", "ENTITY or ENTITY@SOURCE")
    .option("--as-of <date>", "the rows as they were after this date, or DATE#NUMBER (default: now)")
    .option(
      "--changes",
      "only what changed since the last such export to this folder; the first time, what the last load changed",
    )
    .option("--since <date>", "only what changed after this date, or DATE#NUMBER")
    .option(
      "-o, --out <file>",
      "a file or folder; a name that ends in .parquet or .jsonl picks that format; the file appears only once it is complete (default: standard output)",
    )
    .option("--encrypt-to <name>", "encrypt it for the PGP key that this credential holds")
    .addHelpText(
      "after",
      examples(
        "gateway export CUSTOMER --as-of 2009-07-01 -o customer.txt",
        "gateway export CUSTOMER --changes -o outbox",
        "gateway export CUSTOMER -o customer.parquet",
        "gateway export CUSTOMER --encrypt-to partner -o customer.txt.pgp",
        "gateway export SALES -o sales-{source}.txt",
      ),
    )
    .action(exportFeeds);
}

async function exportFeeds(feed: string, { out = "-", ...flags }: ExportFlags, command: Command) {
  const { exportFeeds } = await import("../../operations/export.js");
  const request = { ...flags, feed, out: out === "-" ? process.stdout : out };
  for (const exported of await exportFeeds(await homeOf(command), request)) {
    const { file, from, date, sequence, count, changes, notes } = exported;
    notes.forEach((note) => warn(note));
    if (file === null) continue;
    const dates = datesInWords(from, date) + (sequence === null ? "" : `, as number ${sequence}`);
    if (wantsJson(command)) printJson(exported);
    else
      print(`Wrote ${file}: ${changes ? `${plural(count, "change")} of` : `${plural(count, "row")} as of`} ${dates}.`);
  }
}
