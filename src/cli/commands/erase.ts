import type { Command } from "commander";
import { confirm, showPreview } from "../confirm.js";
import { examples, wantsJson } from "../context.js";
import { REASON, runRepair, YES } from "../run-repair.js";

export function addEraseCommand(program: Command): void {
  program
    .command("erase")
    .description("erase the personal values of some keys, in the tables, in every stored file and in later ones")
    .argument("<entity>", "or ENTITY@SOURCE, for one source's keys only")
    .argument("<key...>", "for a key of several columns, their values with | or commas between")
    .option(...REASON)
    .option(...YES)
    .addHelpText(
      "after",
      "\nIt lists what it will touch and what is out of its reach, and asks. It cannot be undone.\n" +
        examples('gateway erase CUSTOMER 1042 1077 --reason "request 2026-114"'),
    )
    .action(async (feed: string, keys: string[], { yes }: { yes?: true }, command: Command) => {
      const { checkReason, erase, previewErase } = await import("../../operations/repairs/erase.js");
      const request = { action: "erase", feed, keys } as const;
      await runRepair(command, async (home, by, listener) => {
        checkReason(by);
        const preview = await previewErase(home, request);
        await showPreview(preview, wantsJson(command));
        if (!yes) await confirm();
        return erase(home, request, by, listener, preview.token);
      });
    });
}
