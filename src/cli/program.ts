import { Command } from "commander";
import about from "../../package.json" with { type: "json" };
import { addCommands } from "./commands.js";

/** The headings of `--help` and of docs/reference/commands.md, each with its commands in order. */
const HELP_GROUPS = {
  "Set up": ["init", "spec", "doctor", "ddl"],
  "Load files": ["serve", "run", "load", "check", "stamp", "jobs"],
  "See what happened": ["status", "files", "show", "changes", "alerts", "query", "wait"],
  "Fix a bad or missing file": ["retry", "approve", "mend", "rejects", "discard", "skip", "unskip"],
  "Repair loaded data": ["replace", "rewind", "rebuild", "erase"],
  "Export and audit": ["export", "history", "reconcile", "report"],
  "Manage storage": ["backup", "prune", "move"],
  "Manage access": ["creds", "users", "tokens"],
};

const HELP = `
An entity is one kind of data, such as CUSTOMER. A feed is its files from one
sender. A held file waits for another file; a quarantined file waits for you.

Examples:
  gateway init demo && cd demo     create a home with a working example
  gateway run                      load what is in the inbox
  gateway status                   see where every feed stands
  gateway show 7                   read why file 7 was quarantined

Exit status: 0 done; 1 something was quarantined, invalid, late or failed;
2 wrong usage, settings or spec; 3 an outside fault, such as a full disk.`;

export function createProgram(): Command {
  const program = new Command("gateway")
    .description("Checks data files, and loads them into a database in date order, with history.")
    .option("--home <dir>", "the home folder (default: GATEWAY_HOME, else the current folder)")
    .option("--json", "print JSON, one object on each line")
    .version(about.version, "--version", "print the version")
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .showHelpAfterError("Add --help to see how it is used.")
    .addHelpText("after", HELP)
    .exitOverride();
  addCommands(program);
  groupCommands(program);
  program.commandsGroup("Get help:").helpCommand("help [command]", "show a command's arguments, options and examples");
  return program;
}

function groupCommands(program: Command): void {
  for (const [heading, names] of Object.entries(HELP_GROUPS))
    for (const command of program.commands) if (names.includes(command.name())) command.helpGroup(`${heading}:`);
  // Commander prints both the groups and their commands in the order of this list.
  const order = Object.values(HELP_GROUPS).flat();
  (program.commands as Command[]).sort((a, b) => order.indexOf(a.name()) - order.indexOf(b.name()));
}
