import type { Command } from "commander";
import type { Destination } from "../../operations/move/move.js";
import { plural } from "../../values/words.js";
import { confirm, note, showPreview } from "../confirm.js";
import { examples, homeOf, wantsJson } from "../context.js";
import { print, printJson } from "../output.js";
import { progressBar } from "../progress-bar.js";
import { deciderOf, REASON, YES } from "../run-repair.js";

/** The bar goes by a file's size, and shows for a table of about 100,000 rows or more. */
const BYTES_A_ROW = 80;

export function addMoveCommand(program: Command): void {
  program
    .command("move")
    .description("copy the tables to a database server, and switch to it")
    .requiredOption("--to <url>", "an empty PostgreSQL, Citus or SQL Server database")
    .option("--creds <name>", "the credential that signs in there")
    .option("--distributed", "spread the tables over a Citus cluster")
    .option(...REASON)
    .option(...YES)
    .addHelpText(
      "after",
      "\nIt lists what it will copy, asks first, and verifies the copy.\nIf it is interrupted, run it again to continue.\n" +
        examples('gateway move --to postgres://db.example.com/warehouse --creds warehouse --reason "outgrown"'),
    )
    .action(({ to, creds, distributed, yes }: Destination & { yes?: true }, command: Command) =>
      moveTo({ to, creds, distributed }, command, yes),
    );
}

async function moveTo(destination: Destination, command: Command, isAgreed = false): Promise<void> {
  const { previewMove } = await import("../../operations/move/preview.js");
  const { move } = await import("../../operations/move/move.js");
  const [home, json] = [await homeOf(command), wantsJson(command)];
  const preview = await previewMove(home, destination);
  await showPreview(preview, json);
  if (preview.isEmpty) return;
  if (!isAgreed) await confirm();

  const { onProgress, clear } = await progressBar();
  const outcome = await move(home, destination, deciderOf(command), {
    onRows(file, stage, done, total) {
      const shown = stage === "copying" ? "writing" : "reading";
      onProgress?.({ id: 0, file, size: total * BYTES_A_ROW, stage: shown, share: done / total });
    },
    onTable(copied) {
      clear();
      if (json) printJson(copied);
      else if (copied.rows > 0) print(`equal  ${copied.table}  (${plural(copied.rows, "row")})`);
    },
  }).finally(clear);
  note(outcome, json);
}
