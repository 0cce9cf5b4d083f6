import { relative } from "node:path";
import { Option, type Command } from "commander";
import type { FileView } from "../../operations/file-view.js";
import type { Home } from "../../operations/home.js";
import { examples, homeOf, wantsJson } from "../context.js";
import { print, warn } from "../output.js";
import { printFile } from "../print-file.js";

/** Everything is safe to cut short, so a share that hangs need not hold up a restart. */
const FORCED_STOP_MS = 8000;

export function addServeCommand(program: Command): void {
  program
    .command("serve")
    .description("keep loading files, running jobs and serving the web page")
    .addOption(new Option("--tour", "first show example files, in a home that has never seen one").hideHelp())
    .addHelpText("after", examples("gateway serve --home /srv/gateway"))
    .action(async ({ tour }: { tour?: boolean }, command: Command) => {
      const stopped = new Promise((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
      void stopped.then(() => setTimeout(() => process.exit(), FORCED_STOP_MS).unref());

      const [{ serve }, { createLog }, { pageService }] = await Promise.all([
        import("../../operations/serve/serve.js"),
        import("../log.js"),
        import("../../web/service.js"),
      ]);
      const json = wantsJson(command);
      const home = await homeOf(command);
      const page = pageService(home, json ? warn : print);
      const isTour = !!tour && !json;
      const shown = isTour ? await showTour(home) : [];
      // Anywhere but on a terminal, plain output ends up in a log.
      const showsValues = json || process.stdout.isTTY;
      await serve(home, stopped, {
        log: createLog(isTour),
        showsValues,
        onFile(file) {
          // The first pass tells of every held file, and so of the tour's too.
          if (!shown.some(({ id, status }) => id === file.id && status === file.status)) printFile(file, json);
        },
        services: [page],
      });
    });
}

/** Returns the files that it has printed as held. */
async function showTour(home: Home): Promise<FileView[]> {
  const [{ dropTour }, { run }] = await Promise.all([
    import("../../operations/example.js"),
    import("../../operations/run.js"),
  ]);
  const corrected = await dropTour(home);
  if (corrected === null) return [];
  print("\nA first start, so four example files for spec/example.yaml go into the inbox:\n");
  const held: FileView[] = [];
  await run(home, {
    onFile(file) {
      printFile(file, false);
      if (file.status === "held") held.push(file);
    },
  });
  print(`\nNow copy the corrected file ${relative(home.dir, corrected)} into inbox/, and watch both days load.`);
  print('In another terminal, "node dist/gateway.js status" shows every feed. Ctrl-C stops the gateway.\n');
  return held;
}
