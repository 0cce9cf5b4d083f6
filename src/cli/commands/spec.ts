import type { Command } from "commander";
import type { InferOptions } from "../../operations/infer.js";
import { examples, homeDirOf, wantsJson } from "../context.js";
import { print, printJson } from "../output.js";

export function addSpecCommands(program: Command): void {
  program
    .command("spec")
    .description("write a spec from sample files")
    .command("infer")
    .description("print a spec that fits these files; what they cannot prove is a comment")
    .argument("<file...>", "one or more files of one entity, or folders of them")
    .option("--entity <name>", "the entity's name (default: from the manifest or the file's name)")
    .option("--encoding <name>", "the files' encoding, such as windows-1252 (default: utf-8)")
    .option("--member <name>", "the file to read in a zip that holds several; it may have * and ?")
    .option("--take <pattern>", "the lines to read in a file of several record types, such as 'D|*'")
    .option("--record-length <bytes>", "for records with no line ends, where it cannot be guessed", Number)
    .option("--header", "the first row names the columns, though it looks like data")
    .option("--no-header", "the first row is data, though it looks like names")
    .option("--records <path>", "JSON and XML: where the records lie, such as data.items (default: a guess)")
    .addHelpText("after", examples("gateway spec infer customers-20270104.csv --entity CUSTOMER > spec/customer.yaml"))
    .action(async (paths: string[], options: InferOptions, command: Command) => {
      const { infer } = await import("../../operations/infer.js");
      const inferred = await infer(paths, options, homeDirOf(command));
      if (wantsJson(command)) printJson(inferred);
      else for (const line of inferred.spec.trimEnd().split("\n")) print(line);
    });
}
