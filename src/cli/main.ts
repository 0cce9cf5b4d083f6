#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { addCommands } from "./commands.js";
import { EXIT, fail, raiseExit } from "./exit-status.js";

const HELP = `
Examples:
  gateway init demo && cd demo     make a home with a working example
  gateway run                      load what is in the inbox
  gateway status                   see where every feed stands
  gateway show 7                   read why file 7 was quarantined

Exit status: 0 done; 1 something was quarantined, invalid, late or failed;
2 wrong usage, settings or spec; 3 a fault of the surroundings.`;

// A reader that leaves early (`gateway run | head`) must not stop a load halfway.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => error.code === "EPIPE" || raiseExit(EXIT.fault));
}
process.on("uncaughtException", (error) => {
  fail(error);
  process.exit();
});

const program = new Command("gateway")
  .description("Checks extract files, keeps each feed in date order, and loads them with full history.")
  .option("--home <dir>", "the home folder (default: GATEWAY_HOME, else the current folder)")
  .option("--json", "print JSON, an object a line")
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError("Add --help to see how it is used.")
  .addHelpText("after", HELP)
  .exitOverride();
addCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) fail(error);
  else if (error.exitCode !== 0) raiseExit(EXIT.usage);
}
