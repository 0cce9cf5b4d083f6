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
    .description("judge files without loading them")
    .argument("<file...>", "extract files")
    .option("--spec <file>", "judge by this spec; needs no home")
    .option("--against-target", "also check order and lookups, and give the counts that a load would")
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
    .description("put a manifest, with a hash, on a plain file; needs no home")
    .argument("<file>", "a file that starts with its column names, or - for standard input")
    .requiredOption("--entity <entity>", "ENTITY or ENTITY@SOURCE")
    .requiredOption("--date <date>", "YYYY-MM-DD, YYYYMMDD or FROM..TO")
    .option("--source <source>", "which of the entity's senders the file is from")
    .addOption(new Option("--hash <kind>", "the kind of hash").choices(["xxh64", "sha256"]).default("xxh64"))
    .option("--no-trailer", "the file rightly lacks its spec's trailer, as mended rejects do")
    .option("-o, --out <file>", "where to write it, whole or not at all (default: standard output)")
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
