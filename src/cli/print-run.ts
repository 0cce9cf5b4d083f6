// How a job's runs are shown.
import type { RunView } from "../operations/jobs/overview.js";
import { visible } from "../values/visible.js";
import { datesInWords, instantInWords, plural } from "../values/words.js";
import { paint, print, printJson, type Colour } from "./output.js";

const COLOURS: Record<string, Colour | undefined> = {
  done: "green",
  waiting: "yellow",
  "not-ready": "yellow",
  "never-ready": "red",
  failed: "red",
};
const INDENT = " ".repeat(13);

export const statusCell = (status: string) => ({ text: status, colour: COLOURS[status] });

export function windowOf({ from, to }: Pick<RunView, "from" | "to">): string {
  return datesInWords(from, to);
}

const detail = (text: string) => text.split("\n").forEach((line) => print(INDENT + visible(line)));
const moment = (at: string) => `${instantInWords(at)}Z`;

/** Without `everyStep`, the sites that are done are counted and not listed. */
export function printRun(run: RunView, json: boolean, { everyStep = false } = {}): void {
  if (json) return printJson(run);
  const { job, date, status, planned, startedAt, finishedAt } = run;
  const times = everyStep
    ? [
        planned && `planned ${planned}`,
        startedAt && `started ${moment(startedAt)}`,
        finishedAt && `finished ${moment(finishedAt)}`,
      ]
    : [];
  const about = [`run ${run.id}`, windowOf(run) !== date && windowOf(run), run.missed && "missed", ...times];
  print(
    `${paint(COLOURS[status], status.padEnd(11))}  ${job} ${date}  ${paint("dim", `(${about.filter(Boolean).join(", ")})`)}`,
  );

  for (const number of new Set(run.steps.map(({ step }) => step))) {
    const tries = run.steps.filter(({ step }) => step === number);
    if (everyStep || tries[0]!.source === null) tries.forEach((tried) => detail(stepLine(tried, everyStep)));
    else
      detail(
        `${number}. ${tries[0]!.name}: ${tries.filter((each) => each.status === "done").length} of ${plural(tries.length, "site")} done`,
      );
  }
  const { error, reason } = run;
  if (error && !(everyStep && run.steps.some((step) => step.error))) detail(`error: ${error}`);
  if (reason) detail(reason);
}

function stepLine(
  { step, name, source, status, rows, fileId, error, parameters }: RunView["steps"][number],
  inFull: boolean,
) {
  const facts = [status, rows !== null && plural(rows, "row"), fileId !== null && `file ${fileId}`];
  if (inFull && source) facts.push(windowOf({ from: parameters.from!, to: parameters.to! }));
  if (inFull && error) facts.push(`error: ${error}`);
  return `${step}. ${name}${source ? ` at ${source}` : ""}: ${facts.filter(Boolean).join(", ")}`;
}
