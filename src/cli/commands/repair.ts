import type { Command } from "commander";
import type { Decider, RepairListener, Verdict } from "../../operations/repairs/decisions.js";
import type { Repair } from "../../operations/repairs/previewed.js";
import type { Home } from "../../operations/home.js";
import type { Fault } from "../../operations/run.js";
import { UsageError } from "../../values/errors.js";
import { plural } from "../../values/words.js";
import { confirm, note, showPreview } from "../confirm.js";
import { examples, homeOf, wantsJson, whoIsAsking } from "../context.js";
import { print, printJson } from "../output.js";
import { printFile, reportFaults, reportFile } from "../print-file.js";
import { progressBar } from "../progress-bar.js";

const REASON = ["--reason <text>", "why; it is recorded with your name and the time"] as const;
const YES = ["-y, --yes", "go ahead without asking"] as const;

const VERDICTS: Record<Verdict, [does: string, all: string]> = {
  retry: ["judge a file again, or give a loaded file's rejected rows another chance", "quarantined or rewound"],
  approve: ["let a file load despite mass-delete, repeat-body or date-unexpected", "quarantined for one of those"],
  discard: ["give a file up; it is kept in the archive", "quarantined"],
};

const decisions = () => import("../../operations/repairs/decisions.js");

export function addRepairCommands(program: Command): void {
  for (const [verdict, [does, all]] of Object.entries(VERDICTS)) {
    program
      .command(verdict)
      .description(does)
      .argument("[id...]", "as gateway files lists them")
      .option("--all", `every file that is ${all}`)
      .option("--feed <feed>", "with --all: only this feed's, or this entity's")
      .option(...REASON)
      .option(...YES)
      .addHelpText("after", examples(`gateway ${verdict} 7 --reason "why"`, `gateway ${verdict} --all --feed CUSTOMER`))
      .action(async (ids: string[], { all, feed }: { all?: true; feed?: string }, command: Command) => {
        if (all ? ids.length > 0 : ids.length === 0 || feed !== undefined)
          throw new UsageError(`Give either the ids of files, or --all, which --feed may narrow.`);
        const { decide } = await decisions();
        const selection = all ? { all, feed } : { ids };
        await show(command, (home, by, listener) => decide(home, verdict as Verdict, selection, by, listener));
      });
  }

  program
    .command("skip")
    .description("declare that a date, or FROM..TO, will not come")
    .usage("<feed> <date> --reason <text>")
    .argument("[feed]", "left out with --all")
    .argument("[date]")
    .option("--all", "for every feed")
    .option(...REASON)
    .option(...YES)
    .addHelpText(
      "after",
      examples(
        'gateway skip SALES@DEL01 2009-07-04 --reason "closed for stocktaking"',
        'gateway skip --all 2009-12-25..2009-12-26 --reason "Christmas"',
      ),
    )
    .action(async (first: string | undefined, second: string | undefined, { all }, command: Command) => {
      if (!first || (all ? second : !second)) throw new UsageError("Give a feed and a date, or --all and a date.");
      const { skip } = await decisions();
      await show(command, (home, by, listener) => skip(home, all ? null : first, second ?? first, by, listener));
    });

  const asking = (name: string, does: string, example: string) =>
    program
      .command(name)
      .description(does)
      .option(...REASON)
      .option(...YES)
      .addHelpText("after", `\nIt lists what it will touch, and asks.\n${examples(example)}`);
  asking("rewind", "put a feed, and those that looked it up, back to after a date", "gateway rewind FX_RATE 2009-07-01")
    .argument("<feed>")
    .argument("<date>", "the last date that stays loaded")
    .action((feed, date, _, command) => ask(command, { action: "rewind", feed, date }));
  asking("replace", "put a corrected or late file into its place in history", 'gateway replace 7 --reason "wrong rate"')
    .argument("<id>", "a file that was quarantined as date-passed")
    .action((id, _, command) => ask(command, { action: "replace", id }));
  asking("rebuild", "load an entity's archive again under today's spec", "gateway rebuild CUSTOMER")
    .argument("<entity>")
    .action((entity, _, command) => ask(command, { action: "rebuild", entity }));
  asking("prune", "delete old files from the archive", "gateway prune --before 2008-01-01")
    .requiredOption("--before <date>", "the first date whose files are kept")
    .action(({ before }, command) => ask(command, { action: "prune", before }));

  program
    .command("backup")
    .description("make a consistent copy of the home's databases")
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

function deciderOf(command: Command): Decider {
  return { who: whoIsAsking(), reason: command.opts<{ reason?: string }>().reason ?? null };
}

async function show(command: Command, work: (home: Home, by: Decider, listener: RepairListener) => Promise<Fault[]>) {
  const json = wantsJson(command);
  const home = await homeOf(command);
  const { onProgress, clear } = await progressBar();
  const faults = await work(home, deciderOf(command), {
    onProgress,
    onNote: (text) => note(text, json),
    onFile(file) {
      clear();
      if (!file.pruned) reportFile(file, json);
      else if (json) printFile(file, json);
    },
  }).finally(clear);
  reportFaults(faults);
}

async function ask(command: Command, request: Repair): Promise<void> {
  const { preview, repair } = await import("../../operations/repairs/previewed.js");
  await show(command, async (home, by, listener) => {
    const plan = await preview(home, request);
    await showPreview(plan, wantsJson(command));
    if (plan.isEmpty) return [];
    // With --yes, a file that has loaded in the meantime is simply taken along.
    if (command.opts<{ yes?: boolean }>().yes) return repair(home, request, by, listener);
    await confirm();
    return repair(home, request, by, listener, plan.token);
  });
}
