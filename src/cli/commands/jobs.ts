import type { Command } from "commander";
import type { JobView } from "../../operations/jobs/overview.js";
import type { TriedRun } from "../../operations/jobs/run-jobs.js";
import { UsageError } from "../../values/errors.js";
import { dateArgument, wholeNumber } from "../arguments.js";
import { examples, homeOf, wantsJson, whoIsAsking } from "../context.js";
import { EXIT, raiseExit } from "../exit-status.js";
import { print, printJson, warn } from "../output.js";
import { reportFaults } from "../print-file.js";
import { printRun, statusCell, windowOf } from "../print-run.js";
import { deciderOf, NEEDED_REASON } from "../run-repair.js";
import { printTable } from "../table.js";

const overview = () => import("../../operations/jobs/overview.js");
const running = () => import("../../operations/jobs/run-jobs.js");

interface RunOptions {
  date?: string;
  from?: string;
  to?: string;
  init?: boolean;
  restart?: boolean;
  skipReady?: boolean;
}

export function addJobsCommands(program: Command): void {
  const jobs = program.command("jobs").description("run and inspect scheduled downloads, extracts and SQL");

  jobs
    .command("list")
    .description("show each job's last and next run; with --json, also the date that each site has reached")
    .action(list);

  jobs
    .command("plan")
    .description("show which jobs will run, when, and for which dates")
    .argument("[job]", "only this job")
    .option("--days <count>", "how many days ahead to look", wholeNumber, 7)
    .action(plan);

  jobs
    .command("log")
    .description("show past runs, with the times, result, rows, parameters and errors of each attempt at a step")
    .argument("[job]", "only this job")
    .option("--date <date>", "only this business date", dateArgument)
    .option("--last <count>", "how many runs to show", wholeNumber, 50)
    .action(async (job: string | undefined, options: { date?: string; last: number }, command: Command) => {
      const runs = (await overview()).jobLog(await homeOf(command), { job, ...options });
      for (const each of runs) printRun(each, wantsJson(command), { everyStep: true });
      if (runs.length === 0 && !wantsJson(command)) print("No runs yet.");
    });

  jobs
    .command("tick")
    .description("run the jobs that are due, then exit; for cron, if you do not use serve")
    .action(async (_, command: Command) => {
      let runs = 0;
      const faults = await (
        await running()
      ).tick(await homeOf(command), (tried) => {
        report(tried, wantsJson(command));
        runs++;
      });
      reportFaults(faults);
      if (runs === 0 && !wantsJson(command)) print("Nothing is due.");
    });

  jobs
    .command("run")
    .description("run a job now, or resume its failed run")
    .argument("<job>", "the job's name")
    .option(
      "--date <date>",
      "the business date (default: the last date on the job's calendar before today)",
      dateArgument,
    )
    .option(
      "--from <date>",
      "with --to: fetch the rows from this date on, without moving the job's window",
      dateArgument,
    )
    .option("--to <date>", "with --from: the last date to fetch", dateArgument)
    .option("--init", "fetch everything from the job's window.start on")
    .option("--restart", "begin again at the first step")
    .option("--skip-ready", "do not check the job's ready condition")
    .addHelpText("after", examples("gateway jobs run MORNING", "gateway jobs run MORNING --date 2027-01-04 --restart"))
    .action(run);

  jobs
    .command("dismiss")
    .description("give up an unfinished run that can never succeed")
    .argument("<job>", "the job's name")
    .requiredOption("--date <date>", "the run's business date", dateArgument)
    .option(...NEEDED_REASON)
    .addHelpText(
      "after",
      examples('gateway jobs dismiss MORNING --date 2027-01-04 --reason "the source lost that day"'),
    )
    .action(async (job: string, { date }: { date: string }, command: Command) => {
      const runs = (await running()).dismissJob(await homeOf(command), { job, date }, deciderOf(command));
      for (const each of runs) printRun(each, wantsJson(command));
    });
}

function report({ run, result }: TriedRun, json: boolean): void {
  printRun(run, json);
  if (result === "already-done" && !json) print("It had run already. Add --restart to run it again.");
  if (result === "failed" || run.status === "never-ready") raiseExit(EXIT.attention);
}

async function run(job: string, { from, to, ...options }: RunOptions, command: Command) {
  if ((from === undefined) !== (to === undefined)) throw new UsageError("--from and --to go together.");
  const request = { ...options, range: from && to ? { from, to } : undefined };
  const { tried, faults } = await (await running()).runJob(await homeOf(command), job, request, whoIsAsking());
  if (tried) report(tried, wantsJson(command));
  else {
    warn(`The job ${job} is already running. See: gateway jobs log ${job}`);
    raiseExit(EXIT.attention);
  }
  reportFaults(faults);
}

async function list(_: unknown, command: Command) {
  const { jobs, faults } = (await overview()).listJobs(await homeOf(command));
  if (wantsJson(command)) jobs.forEach(printJson);
  else if (jobs.length > 0)
    printTable(["JOB", "SCHEDULE", "LAST RUN", "STATUS", "COVERED", "NEXT START", "SITES"], jobs.map(jobRow));
  else if (faults.length === 0) print("There are no jobs. A job is a file in spec/jobs.");
  reportFaults(faults);
}

function jobRow({ job, schedule, lastRun, covered, next, sites }: JobView) {
  const latest = sites
    .map((site) => site.covered ?? "")
    .sort()
    .at(-1);
  const upToDate = sites.filter((site) => site.covered === latest).length;
  return [
    ...[job, schedule ? `${schedule.calendar} at ${schedule.at}` : "by hand", lastRun?.date ?? "-"],
    ...[statusCell(lastRun?.status ?? "-"), covered ?? "-", next ?? "-"],
    sites.length > 0 ? `${upToDate} of ${sites.length}${latest ? ` up to ${latest}` : ""}` : "",
  ];
}

async function plan(job: string | undefined, { days }: { days: number }, command: Command) {
  if (days > 3660) throw new UsageError("--days looks at most 3660 days ahead.");
  const { runs, faults } = (await overview()).planJobs(await homeOf(command), { job, days });
  if (wantsJson(command)) runs.forEach(printJson);
  else if (runs.length === 0) print(`Nothing is planned for the next ${days} days.`);
  else {
    const rows = runs.map((each) => [
      each.planned ?? "by hand",
      each.until,
      each.job,
      each.date,
      windowOf(each),
      statusCell(each.status),
    ]);
    printTable(["STARTS", "UNTIL", "JOB", "DATE", "WINDOW", "STATUS"], rows);
  }
  reportFaults(faults);
}
