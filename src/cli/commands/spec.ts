import type { Command } from "commander";
import type { InferOptions } from "../../operations/infer.js";
import { examples, homeDirOf, wantsJson } from "../context.js";
import { print, printJson } from "../output.js";

export function addSpecCommands(program: Command): void {
  program
    .command("spec")
    .description("draft a spec (the description of a file) from sample files")
    .command("infer")
    .description("print a spec that fits these files, with comments on what you should check")
    .argument("<file...>", "one or more files of one entity, or folders of them")
    .option("--entity <name>", "the entity's name (default: from the manifest or the file's name)")
    .option(
      "--encoding <name>",
      "the encoding of files that have no byte-order mark, such as windows-1252 (default: utf-8)",
    )
    .option("--member <name>", "the file to read in a zip that holds several; it may have * and ?")
    .option("--take <pattern>", "the lines to read in a file of several record types, such as 'D|*'")
    .option("--record-length <bytes>", "the length of records that have no line ends, if it is not detected", Number)
    .option("--header", "the first row names the columns, though it looks like data")
    .option("--no-header", "the first row is data, though it looks like names")
    .option("--records <path>", "JSON and XML: the path to the records, such as data.items (default: a guess)")
    .addHelpText("after", examples("gateway spec infer customers-20270104.csv --entity CUSTOMER > spec/customer.yaml"))
    .action(async (paths: string[], options: InferOptions, command: Command) => {
      const { infer } = await import("../../operations/infer.js");
      const inferred = await infer(paths, options, homeDirOf(command));
      if (wantsJson(command)) printJson(inferred);
      else for (const line of inferred.spec.trimEnd().split("\n")) print(line);
    });
}
