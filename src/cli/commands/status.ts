import type { Command } from "commander";
import type { Home } from "../../operations/home.js";
import type { FeedStatus } from "../../operations/status.js";
import { slotInWords } from "../../values/slot.js";
import { visible } from "../../values/visible.js";
import { instantInWords, number, plural } from "../../values/words.js";
import { wholeNumber } from "../arguments.js";
import { examples, homeOf, wantsJson } from "../context.js";
import { EXIT, raiseExit } from "../exit-status.js";
import { drained, print, printJson, type Colour } from "../output.js";
import { filesTable, reportFaults } from "../print-file.js";
import { statusCell } from "../print-run.js";
import { printTable, type TableCell } from "../table.js";

/** How many files of each status `status` lists under its feeds. */
const LISTED = 10;

export function addStatusCommands(program: Command): void {
  program
    .command("status")
    .description("show each feed's last date, and what needs your attention")
    .addHelpText(
      "after",
      "\nThe exit status is 1 while anything is late, stale or quarantined, so a monitor can call it.",
    )
    .action(status);

  program
    .command("files")
    .description("list the files that have been received, oldest first")
    .option(
      "--status <status>",
      "only files that are arriving, held, loaded, duplicate, quarantined, discarded, replaced or rewound",
    )
    .option("--feed <feed>", "only the files of this ENTITY or ENTITY@SOURCE")
    .option("--last <count>", "only this many of the newest files", wholeNumber)
    .addHelpText("after", examples("gateway files --status quarantined", "gateway files --feed CUSTOMER --last 10"))
    .action(files);

  program
    .command("show")
    .description("show what happened to a file, and what to do about it")
    .argument("<id>", "the file's id, as gateway files lists it")
    .addHelpText("after", examples("gateway show 7"))
    .action(async (id: string, _, command: Command) => {
      const { showFile } = await import("../../operations/files.js");
      const { view, report } = showFile(await homeOf(command), id);
      if (wantsJson(command)) printJson(view);
      else print(report.trimEnd());
    });
}

async function status(_: unknown, command: Command) {
  const { status } = await import("../../operations/status.js");
  const home = await homeOf(command);
  const { feeds, notes, faults } = await status(home);
  if (feeds.some(({ late, stale, quarantined }) => late || stale || quarantined > 0)) raiseExit(EXIT.attention);

  if (wantsJson(command)) feeds.forEach(printJson);
  else if (feeds.length === 0)
    print(faults.length > 0 ? "No feed can be shown." : "There are no feeds yet. Add a spec to the spec folder.");
  else {
    printTable(["FEED", "LAST DATE", "NEXT EXPECTED", "STATE", "ARRIVING", "HELD", "QUARANTINED"], feeds.map(feedRow));
    for (const note of notes) print(`\n${visible(note)}`);
    const waiting = (["quarantined", "held", "arriving"] as const).filter((kind) =>
      feeds.some((feed) => feed[kind] > 0),
    );
    if (waiting.length > 0) {
      const { lastWaiting } = await import("../../operations/files.js");
      print();
      filesTable()(lastWaiting(home, waiting, LISTED));
      print(
        `\n"gateway show ID" says what to do about a file, and "gateway files --status ${waiting[0]}" lists them all.`,
      );
    }
  }
  await printInboxes(home, wantsJson(command));
  await printJobsAndOutbox(home, wantsJson(command));
  reportFaults(faults);
}

/** In JSON, only those that need a look. */
async function printInboxes(home: Home, json: boolean): Promise<void> {
  const inboxes = (await import("../../operations/inboxes.js")).inboxViews(home);
  if (json) return inboxes.forEach((inbox) => inbox.faults.length > 0 && printJson({ inbox }));
  if (inboxes.length === 0) return;
  print();
  printTable(
    ["INBOX", "LAST LISTED", "STATE", "UNSENT RECEIPTS"],
    inboxes.map(({ name, listedAt, unsentReceipts, faults }) => [
      name,
      listedAt ? `${instantInWords(listedAt)} UTC` : listedAt === null ? "never" : "-",
      faults.length > 0 ? { text: "fault", colour: "red" } : listedAt === null ? "-" : { text: "ok", colour: "green" },
      unsentReceipts,
    ]),
  );
}

/** Only what needs a look, so that in JSON a quiet home has nothing but its feeds. */
async function printJobsAndOutbox(home: Home, json: boolean): Promise<void> {
  const { unfinishedRuns } = await import("../../operations/jobs/unfinished.js");
  const { outboxOf } = await import("../../operations/alerts/alerts.js");
  const [runs, outbox] = [unfinishedRuns(home), outboxOf(home)];
  if (json) return [...runs, ...outbox.map((channel) => ({ outbox: channel }))].forEach(printJson);
  if (runs.length > 0) {
    const missing = (sites: (typeof runs)[number]["sites"]) =>
      sites.map(({ source, covered }) => `${source} (${covered ? `covered to ${covered}` : "nothing yet"})`).join(", ");
    print();
    printTable(
      ["JOB", "DATE", "STATUS", "MISSING SITES"],
      runs.map((run) => [run.job, run.date, statusCell(run.status), missing(run.sites)]),
    );
  }
  for (const { channel, unsent, error } of outbox) {
    print(
      `\nThe outbox holds ${plural(unsent, "alert")} not yet sent by ${channel}. ${visible(error ?? "")}`.trimEnd(),
    );
  }
}

function feedRow({
  feed,
  lastDate,
  lastSequence,
  nextExpected,
  awaited,
  late,
  ended,
  stale,
  specBroken,
  arriving,
  held,
  quarantined,
}: FeedStatus): TableCell[] {
  const count = (files: number, colour: Colour): TableCell => ({
    text: number(files),
    colour: files ? colour : "dim",
    right: true,
  });
  const states: [applies: boolean | undefined, text: string, Colour][] = [
    [specBroken, "spec broken", "red"],
    [late, "late", "red"],
    [stale, "stale", "red"],
    [quarantined > 0, "attention", "yellow"],
    [held > 0 || awaited !== undefined, "waiting", "yellow"],
    [ended, "ended", "dim"],
  ];
  const [, text, colour] = states.find(([applies]) => applies) ?? [true, "ok", "green"];
  const state: TableCell = { text, colour };
  const counts = [count(arriving, "yellow"), count(held, "yellow"), count(quarantined, "red")];
  const last = slotInWords({ date: lastDate, sequence: lastSequence }) || "-";
  const gap = awaited?.find(({ kind }) => kind === "number");
  return [feed ?? "(no known feed)", last, gap ? slotInWords(gap) : (nextExpected ?? "-"), state, ...counts];
}

async function files(filter: { status?: string; feed?: string; last?: number }, command: Command) {
  const { listFiles } = await import("../../operations/files.js");
  const json = wantsJson(command);
  const printPage = filesTable();
  let isEmpty = true;
  for (const page of listFiles(await homeOf(command), { ...filter, status: filter.status?.toLowerCase() })) {
    isEmpty = false;
    if (json) page.forEach(printJson);
    else printPage(page);
    if (!(await drained())) return;
  }
  if (isEmpty && !json) print("No files.");
}
