import { Command } from "commander";
import about from "../../package.json" with { type: "json" };
import { addCommands } from "./commands.js";

const HELP = `
Examples:
  gateway init demo && cd demo     make a home with a working example
  gateway run                      load what is in the inbox
  gateway status                   see where every feed stands
  gateway show 7                   read why file 7 was quarantined

Exit status: 0 done; 1 something was quarantined, invalid, late or failed;
2 wrong usage, settings or spec; 3 a fault of the surroundings.`;

export function createProgram(): Command {
  const program = new Command("gateway")
    .description("Checks extract files, keeps each feed in date order, and loads them with full history.")
    .option("--home <dir>", "the home folder (default: GATEWAY_HOME, else the current folder)")
    .option("--json", "print JSON, an object a line")
    .version(about.version, "--version", "print the version")
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("Add --help to see how it is used.")
    .addHelpText("after", HELP)
    .exitOverride();
  addCommands(program);
  return program;
}
