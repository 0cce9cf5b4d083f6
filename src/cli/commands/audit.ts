import type { Command } from "commander";
import { UsageError } from "../../values/errors.js";
import { plural } from "../../values/words.js";
import { examples, homeOf, wantsJson } from "../context.js";
import { EXIT, raiseExit } from "../exit-status.js";
import { print, printJson, warn } from "../output.js";
import { printHistory, printReconciliation, reconciliationJson } from "../print-audit.js";
import { reportFaults } from "../print-file.js";

const isWorkbookName = (path: string): boolean => /\.xlsx$/i.test(path);
const operations = () => import("../../operations/audit.js");

export function addAuditCommands(program: Command): void {
  program
    .command("history")
    .description("show every version of a row, and the file that each came from")
    .argument("<entity>", "ENTITY or ENTITY@SOURCE")
    .argument("<key...>", "the values of the key's columns, in order, or each as COLUMN=VALUE")
    .addHelpText("after", examples("gateway history CUSTOMER 17", "gateway history SALES@DEL01 BILL_NO=B-7 LINE_NO=2"))
    .action(history);

  program
    .command("rejects")
    .description("write out a loaded file's rejected rows, for you to correct")
    .addHelpText("after", "\nOnce you have corrected them, load them with gateway mend.")
    .argument("<id>", "the file's id")
    .option("-o, --out <file>", "where to write it, as a workbook if it ends in .xlsx (default: standard output)")
    .addHelpText("after", examples("gateway rejects 7 -o mend.txt", "gateway rejects 7 -o mend.xlsx"))
    .action(rejects);

  program
    .command("reconcile")
    .description("compare the values in the tables with the archived files")
    .addHelpText("after", "\nIt checks the import table, the current rows and the history.")
    .argument("[entity]", "ENTITY or ENTITY@SOURCE (default: every entity)")
    .addHelpText("after", examples("gateway reconcile", "gateway reconcile CUSTOMER --json"))
    .action(reconcile);

  program
    .command("report")
    .description("write an Excel workbook of loads, reconciliation and rejects")
    .argument("[entity]", "only this entity")
    .requiredOption("-o, --out <file>", "the workbook to write")
    .addHelpText("after", examples("gateway reconcile", "gateway report -o audit.xlsx"))
    .action(report);
}

async function history(feed: string, key: string[], _: unknown, command: Command) {
  const events = await (await operations()).history(await homeOf(command), feed, key);
  if (events.length === 0)
    warn(`${feed.toUpperCase()} has never had the key ${key.join(", ")}. Letter case and leading zeros count in text.`);
  else if (wantsJson(command)) events.forEach(printJson);
  else printHistory(events);
}

async function rejects(id: string, { out = "-" }: { out?: string }, command: Command) {
  const format = isWorkbookName(out) ? "xlsx" : "text";
  const written = await (
    await operations()
  ).rejects(await homeOf(command), id, out === "-" ? process.stdout : out, format);
  if (out === "-") return;
  if (wantsJson(command)) return printJson({ ...written, out });
  print(`Wrote ${out}, with ${plural(written.count, "rejected row")}.`);
  if (written.count > 0)
    print(`Mend them, and then join them to the rows that loaded: gateway mend ${written.id} ${out} --reason "why"`);
}

async function reconcile(feed: string | undefined, _: unknown, command: Command) {
  const faults = await (
    await operations()
  ).reconcile(await homeOf(command), feed, (result) => {
    if (result.status === "differs") raiseExit(EXIT.attention);
    if (wantsJson(command)) printJson(reconciliationJson(result));
    else printReconciliation(result);
  });
  reportFaults(faults);
}

async function report(entity: string | undefined, { out }: { out: string }, command: Command) {
  if (!isWorkbookName(out))
    throw new UsageError(`The report is an Excel workbook, so give it a name that ends in .xlsx, not ${out}.`);
  const summary = await (await operations()).report(await homeOf(command), out, entity);
  summary.notes.forEach((note) => warn(note));
  if (wantsJson(command)) printJson({ file: out, ...summary });
  else print(`Wrote ${out}, with ${plural(summary.loads, "load")} and ${plural(summary.rejects, "problem")} of rows.`);
}
