import { Option, type Command } from "commander";
import { plural } from "../../values/words.js";
import { examples, homeDirOf, homeOf, wantsJson } from "../context.js";
import { print, printJson, warn } from "../output.js";
import { reportFaults, reportFile } from "../print-file.js";

interface StampFlags {
  entity: string;
  source?: string;
  date: string;
  hash: "xxh64" | "sha256";
  out?: string;
}

/** The commands that a sender can use too. */
export function addCheckCommands(program: Command): void {
  program
    .command("check")
    .description("validate files without loading them")
    .argument("<file...>", "the files to validate")
    .option("--spec <file>", "validate against this spec alone, which needs no home")
    .option("--against-target", "also check date order and lookups, and count the rows that a load would change")
    .addHelpText(
      "after",
      examples(
        "gateway check cust.txt",
        "gateway check cust.txt --spec customer.yaml",
        "gateway check cust.txt --against-target",
      ),
    )
    .action(check);

  program
    .command("stamp")
    .description("add a manifest line (entity, date, row count, hash) to a file")
    .addHelpText("after", "\nIt needs no home, so a sender can use it.")
    .argument("<file>", "a file that starts with its column names, or - for standard input")
    .requiredOption("--entity <entity>", "ENTITY or ENTITY@SOURCE")
    .requiredOption("--date <date>", "YYYY-MM-DD, YYYYMMDD or FROM..TO")
    .option("--source <source>", "which of the entity's senders the file is from")
    .addOption(new Option("--hash <kind>", "the kind of hash").choices(["xxh64", "sha256"]).default("xxh64"))
    .option("--no-trailer", "the file is not meant to have its spec's trailer, as with corrected rejects")
    .option("-o, --out <file>", "the file to write, which appears only once it is complete (default: standard output)")
    .addHelpText(
      "after",
      examples(
        "gateway stamp cust.csv --entity CUSTOMER --date 2009-07-01 -o inbox/cust.txt",
        "export-sales | gateway stamp - --entity SALES --source DEL01 --date 20090701..20090703 > sales.txt",
      ),
    )
    .action(stamp);
}

async function check(files: string[], flags: { spec?: string; againstTarget?: boolean }, command: Command) {
  const [{ check }, { isHome }] = await Promise.all([
    import("../../operations/check.js"),
    import("../../operations/home.js"),
  ]);
  const json = wantsJson(command);
  const faults = await check(files, {
    home: flags.spec && !isHome(homeDirOf(command)) ? null : await homeOf(command),
    specFile: flags.spec,
    againstTarget: flags.againstTarget,
    onNote: warn,
    onFile(file, details) {
      reportFile(file, json);
      if (json) return;
      if (file.would) print(`${" ".repeat(13)}It would be ${file.would === "duplicate" ? "a duplicate" : file.would}.`);
      if (details) print(`\n${details}\n`);
    },
  });
  reportFaults(faults);
}

async function stamp(file: string, { out, ...flags }: StampFlags, command: Command) {
  const { stamp } = await import("../../operations/stamp.js");
  const isToFile = out !== undefined && out !== "-";
  const request = { ...flags, homeDir: homeDirOf(command) };
  const stamped = await stamp(file === "-" ? process.stdin : file, isToFile ? out : process.stdout, request);
  if (isToFile && wantsJson(command)) printJson({ file: out, ...stamped });
  else if (isToFile) print(`Wrote ${out}, with ${plural(stamped.count, "record")}.`);
}
