import { CommanderError } from "commander";
import { EXIT, fail, raiseExit } from "./exit-status.js";
import { createProgram } from "./program.js";

// A reader that leaves early (`gateway run | head`) must not stop a load halfway.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => error.code === "EPIPE" || raiseExit(EXIT.fault));
}
process.on("uncaughtException", (error) => {
  fail(error);
  process.exit();
});

createProgram()
  .parseAsync()
  .catch((error: unknown) => {
    if (!(error instanceof CommanderError)) fail(error);
    else if (error.exitCode !== 0) raiseExit(EXIT.usage);
  });
