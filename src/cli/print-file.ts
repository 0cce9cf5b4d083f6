// How a file's fate and a pass's faults are shown, and what they mean for the exit status.
import type { FileView } from "../operations/file-view.js";
import type { Fault } from "../operations/run.js";
import { feedName } from "../values/feed.js";
import { slotInWords } from "../values/slot.js";
import { visible } from "../values/visible.js";
import { countsInWords, number, problemInWords, withOthers } from "../values/words.js";
import { EXIT, raiseExit } from "./exit-status.js";
import { paint, print, printJson, warn, type Colour } from "./output.js";
import { tablePrinter } from "./table.js";

const COLOURS: Partial<Record<FileView["status"], Colour>> = {
  loaded: "green",
  valid: "green",
  arriving: "yellow",
  held: "yellow",
  quarantined: "red",
  invalid: "red",
};

const LONGEST_NOTE = 72;

/** Prints a file that a command has just dealt with. */
export function reportFile(file: FileView, json: boolean): void {
  if (file.status === "quarantined" || file.status === "invalid") raiseExit(EXIT.attention);
  printFile(file, json);
}

export function printFile(file: FileView, json: boolean): void {
  if (json) return printJson(file);
  const { id, status, problems } = file;
  const about = [id !== null && `file ${id}`, feedOf(file), slotInWords(file)].filter(Boolean).join(", ");
  const heading = `${paint(COLOURS[status], status.padEnd(11))}  ${visible(nameOf(file))}`;
  print(about ? `${heading}  ${paint("dim", `(${visible(about)})`)}` : heading);
  const hasReport = id !== null && problems.length > 0 && status !== "held";
  const lines = [countsOf(file), id !== null && whyOf(file), hasReport && `For the report: gateway show ${id}`];
  for (const line of lines) if (line) print(`${" ".repeat(13)}${line}`);
}

export function filesTable(): (files: FileView[]) => void {
  const printRows = tablePrinter(["ID", "STATUS", "FEED", "DATE", "FILE", "NOTE"]);
  return (files) =>
    printRows(
      files.map((file) => [
        { text: String(file.id), right: true },
        { text: file.status, colour: COLOURS[file.status] },
        ...[feedOf(file), slotInWords(file) || null, nameOf(file), countsOf(file) ?? shortened(whyOf(file))],
      ]),
    );
}

export function reportFaults(faults: Fault[]): void {
  for (const { kind, message } of faults) {
    warn(message);
    if (kind !== "warning") raiseExit(kind === "usage" ? EXIT.usage : EXIT.fault);
  }
}

/** `show` has the whole of it. */
function shortened(note: string | null): string | null {
  return note && note.length > LONGEST_NOTE ? `${note.slice(0, LONGEST_NOTE - 1).trimEnd()}…` : note;
}

const nameOf = ({ file, files }: FileView) => withOthers(file, files?.length);

function feedOf({ entity, source }: FileView): string | null {
  return entity === null ? null : feedName({ entity, source });
}

function countsOf({ status, counts }: FileView): string | null {
  return counts && (status === "loaded" || status === "valid") ? countsInWords(counts) : null;
}

function whyOf({ reason, problems: [first, ...rest], moreProblems = 0 }: FileView): string | null {
  if (!first) return reason ? visible(reason.replaceAll("\n", " ")) : null;
  const more = rest.length + moreProblems;
  return `${first.code}: ${problemInWords(first)}${more > 0 ? ` (and ${number(more)} more)` : ""}`;
}
