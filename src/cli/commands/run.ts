import type { Command } from "commander";
import type { Home } from "../../operations/home.js";
import type { Fault, Listener } from "../../operations/run.js";
import { examples, homeOf, wantsJson } from "../context.js";
import { print } from "../output.js";
import { reportFaults, reportFile } from "../print-file.js";
import { progressBar } from "../progress-bar.js";

export function addRunCommands(program: Command): void {
  program
    .command("run")
    .description("load the files that are in the inboxes or held, then exit")
    .addHelpText("after", examples("gateway run", "gateway run --home /srv/gateway --json"))
    .action(async (_, command: Command) => showPass(command, (await import("../../operations/run.js")).run));

  program
    .command("load")
    .description("load the files that you name, from any folder")
    .argument("<file...>", "complete files; they are copied, and stay where they are")
    .addHelpText("after", examples("gateway load cust-0701.txt cust-0702.txt"))
    .action(async (files: string[], _, command: Command) => {
      const { load } = await import("../../operations/run.js");
      await showPass(command, (home, listener) => load(home, files, listener));
    });
}

/** Runs an operation that loads files, showing each one's progress and fate. */
async function showPass(command: Command, pass: (home: Home, listener: Listener) => Promise<Fault[]>) {
  const json = wantsJson(command);
  const home = await homeOf(command);
  const { onProgress, clear } = await progressBar();
  let files = 0;
  const faults = await pass(home, {
    onProgress,
    groupsParts: !json,
    onFile(file) {
      clear();
      reportFile(file, json);
      files++;
    },
  }).finally(clear);
  reportFaults(faults);
  if (files === 0 && faults.length === 0 && !json) await sayNoneWait(home);
}

async function sayNoneWait(home: Home): Promise<void> {
  const { unreadSubfolders } = await import("../../operations/unread-subfolders.js");
  const notes = await unreadSubfolders(home);
  print(notes.length === 0 ? "No files are waiting." : ["No files were taken.", ...notes].join("\n"));
}
