import { statSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Command } from "commander";
import { UsageError } from "../../values/errors.js";
import { confirm, note, showPreview } from "../confirm.js";
import { examples, homeOf, wantsJson } from "../context.js";
import { printJson } from "../output.js";
import { changeLines } from "../print-changes.js";
import { FORCE, REASON, runRepair, YES } from "../run-repair.js";

interface MendOptions {
  set?: string[];
  whole?: true;
  force?: true;
  yes?: true;
}

export function addMendCommands(program: Command): void {
  program
    .command("changes")
    .description("show the rows and values that a file changed, or would change")
    .argument("<id>", "the file's id")
    .option("-o, --out <file>", "write every changed row there: as a workbook if it ends in .xlsx, and else as CSV")
    .addHelpText("after", examples("gateway changes 7", "gateway changes 7 -o changes.xlsx"))
    .action(changes);

  program
    .command("mend")
    .description("load a file with your corrections; the original is kept")
    .argument("<id>", "the id of a quarantined or loaded file")
    .argument("[file...]", "a corrected copy, or one for each part; for a loaded file, its corrected rejected rows")
    .option("--set <cell...>", "correct one value, as LINE:COLUMN=VALUE, with the line that the report gives")
    .option("--whole", "for a loaded file: the copy holds the whole file, not just the rejected rows")
    .requiredOption(...REASON)
    .option(...YES)
    .option(...FORCE)
    .addHelpText(
      "after",
      `\nFor a file that has loaded, it lists what it will change, and asks first.\n${examples(
        'gateway mend 7 --set 4:DOB=1980-02-01 --reason "the sender confirmed it"',
        'gateway mend 7 corrected.xlsx --reason "three dates were wrong"',
      )}`,
    )
    .action(mend);
}

async function changes(id: string, { out }: { out?: string }, command: Command) {
  const operations = await import("../../operations/changes/changes.js");
  const format = /\.xlsx$/i.test(out ?? "") ? "xlsx" : "text";
  const to = out === undefined ? undefined : ({ out: out === "-" ? process.stdout : out, format } as const);
  const found = await operations.changes(await homeOf(command), id, to);
  if (out === "-") return;
  if (wantsJson(command)) return printJson({ ...found, out });
  for (const line of [...changeLines(found), ...(out ? [`Wrote ${out}, with every changed row.`] : [])])
    note(line, false);
}

function givenFile(given: string) {
  if (!statSync(given, { throwIfNoEntry: false })?.isFile()) throw new UsageError(`There is no file ${given}.`);
  return { name: basename(given), path: resolve(given) };
}

async function mend(id: string, paths: string[], { set, whole, force, yes }: MendOptions, command: Command) {
  if (paths.length > 0 === (set !== undefined) || (whole && set))
    throw new UsageError("Give either a corrected file, or --set with the cells to correct.");
  const operations = await import("../../operations/repairs/mends.js");
  const corrections = set ? { cells: set.map(operations.namedCell) } : { files: paths.map(givenFile), whole };
  const request = { action: "mend" as const, id, force, ...corrections };
  await runRepair(command, async (home, by, listener) => {
    const { faults, preview } = await operations.mend(home, request, by, listener);
    if (!preview) return faults;
    await showPreview(preview, wantsJson(command));
    if (!yes) await confirm();
    return (await operations.mend(home, request, by, listener, yes ? {} : preview)).faults;
  });
}
