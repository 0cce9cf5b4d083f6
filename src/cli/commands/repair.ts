import type { Command } from "commander";
import type { Verdict } from "../../operations/repairs/decisions.js";
import type { Repair } from "../../operations/repairs/previewed.js";
import { UsageError } from "../../values/errors.js";
import { plural } from "../../values/words.js";
import { confirm, showPreview } from "../confirm.js";
import { examples, homeOf, wantsJson } from "../context.js";
import { print, printJson } from "../output.js";
import { deciderOf, FORCE, REASON, runRepair, YES } from "../run-repair.js";
import { addMendCommands } from "./mend.js";
import { addSkipCommands } from "./skip.js";

const VERDICTS: Record<Verdict, [does: string, all: string]> = {
  retry: ["try again to load a file, or a loaded file's rejected rows", "quarantined or rewound"],
  approve: [
    "load a file that was quarantined as suspicious, but is right",
    "quarantined for one of the problems that can be approved",
  ],
  discard: ["decide not to load a file; it is kept in the archive", "quarantined"],
};

const APPROVAL_HELP = `
It shows what each file would change, and waives these problems: mass-delete,
unusual, repeat-body, date-unexpected, maybe-cut, and the encoding problem of a
UTF-8 file whose spec names a code page.
`;

const decisions = () => import("../../operations/repairs/decisions.js");

export function addRepairCommands(program: Command): void {
  for (const [verdict, [does, all]] of Object.entries(VERDICTS)) {
    const decision = program
      .command(verdict)
      .description(does)
      .argument("[id...]", "the files' ids, as gateway files lists them")
      .option("--all", `every file that is ${all}`)
      .option("--feed <feed>", "with --all: only the files of this feed or entity")
      .option(...REASON)
      .option(...YES)
      .addHelpText(
        "after",
        (verdict === "approve" ? APPROVAL_HELP : "") +
          examples(`gateway ${verdict} 7 --reason "why"`, `gateway ${verdict} --all --feed CUSTOMER`),
      )
      .action(
        async (ids: string[], { all, feed, force }: { all?: true; feed?: string; force?: true }, command: Command) => {
          if (all ? ids.length > 0 : ids.length === 0 || feed !== undefined)
            throw new UsageError(`Give either the ids of files, or --all, which --feed may narrow.`);
          const { decide, previewApproval } = await decisions();
          const selection = all ? { all, feed } : { ids };
          await runRepair(command, async (home, by, listener) => {
            const shown = verdict === "approve" ? await previewApproval(home, selection) : null;
            if (shown && !shown.isEmpty) await showPreview(shown, wantsJson(command));
            return decide(home, verdict as Verdict, selection, by, listener, { force });
          });
        },
      );
    if (verdict === "retry") decision.option(...FORCE);
  }

  addMendCommands(program);
  addSkipCommands(program);

  const asking = (name: string, does: string, ...shown: string[]) =>
    program
      .command(name)
      .description(does)
      .option(...REASON)
      .option(...YES)
      .addHelpText("after", `\nIt lists what it will change, and asks first.\n${examples(...shown)}`);
  asking(
    "rewind",
    "undo a feed's loads after a date, and loads that depend on them",
    "gateway rewind FX_RATE 2009-07-01",
  )
    .argument("<feed>", "ENTITY or ENTITY@SOURCE")
    .argument("<date>", "the last date, or DATE#NUMBER, that stays loaded")
    .action((feed, date, _, command) => ask(command, { action: "rewind", feed, date }));
  asking(
    "replace",
    "load a corrected or late file for a date that has passed",
    'gateway replace 7 --reason "wrong rate"',
    'gateway replace --all --feed FX_RATE --reason "2008 arrived"',
  )
    .argument("[id]", "the id of a file that was quarantined as date-passed; later files are loaded again after it")
    .option("--all", "every such file at once, which is how to fill in the past")
    .option("--feed <feed>", "with --all: only the files of this feed or entity")
    .option(...FORCE)
    .action((id: string | undefined, { all, feed, force }: { all?: true; feed?: string; force?: true }, command) => {
      if (all ? id !== undefined : id === undefined || feed !== undefined)
        throw new UsageError("Give either the id of a file, or --all, which --feed may narrow.");
      return ask(command, all ? { action: "replace", all, feed, force } : { action: "replace", id: id!, force });
    });
  asking("rebuild", "load an entity's archived files again, under its current spec", "gateway rebuild CUSTOMER")
    .argument("<entity>", "the entity's name")
    .option(...FORCE)
    .action((entity, { force }, command) => ask(command, { action: "rebuild", entity, force }));
  asking("prune", "delete old files from the archive", "gateway prune --before 2008-01-01")
    .requiredOption("--before <date>", "the first date whose files are kept")
    .action(({ before }, command) => ask(command, { action: "prune", before }));

  program
    .command("backup")
    .description("make a consistent copy of the home's SQLite databases")
    .argument("<dir>", "a folder that holds no backup yet")
    .option(...REASON)
    .addHelpText("after", examples("gateway backup /backups/2009-07-01"))
    .action(async (dir: string, _, command: Command) => {
      const copies = await (await decisions()).backup(await homeOf(command), dir, deciderOf(command));
      for (const copy of copies) {
        if (wantsJson(command)) printJson(copy);
        else print(`${copy.file}  (${plural(copy.bytes, "byte")})`);
      }
    });
}

async function ask(command: Command, request: Repair): Promise<void> {
  const { preview, repair } = await import("../../operations/repairs/previewed.js");
  await runRepair(command, async (home, by, listener) => {
    const plan = await preview(home, request);
    await showPreview(plan, wantsJson(command));
    if (plan.isEmpty) return [];
    // With --yes, a file that has loaded in the meantime is simply taken along.
    if (command.opts<{ yes?: boolean }>().yes) return repair(home, request, by, listener);
    await confirm();
    return repair(home, request, by, listener, plan.token);
  });
}
