// What two places state of one file must agree: its name, manifest line, control file, header and trailer.
import { findColumn } from "../../spec/entity-spec.js";
import { dateColumnOf } from "../../spec/line-pattern.js";
import type { IsoDate } from "../../values/column-type.js";
import { withDay } from "../../values/date-format.js";
import { type Problem, problem } from "../../values/problem.js";
import type { Extract, Manifest } from "../extract.js";
import { dateInName } from "../names.js";
import { excerpt } from "../text/fields.js";
import type { Label, StatedCount } from "./stated-lines.js";

const WORDS = { date: "date", seq: "number", source: "source" };
const FIELDS = { date: "date", seq: "sequence", source: "source" } as const;

/** Undefined for a date that is not real. */
function valueOf(label: Label): string | number | undefined {
  if (label.kind === "date") return dateInName(label);
  return label.kind === "seq" ? Number(label.text) : label.text.toUpperCase();
}

function agrees(label: Label, value: string | number, known: string | number, { from }: Partial<Manifest>): boolean {
  if (label.kind !== "date") return value === known;
  // A line that gives only a month agrees with each of its days.
  if (withDay(label.format) !== label.format) return String(value).slice(0, 7) === String(known).slice(0, 7);
  return value <= known && value >= (from ?? known);
}

function placeOfManifest({ file, manifest }: { file: Extract["file"]; manifest: Partial<Manifest> }): string {
  return manifest.line ? "the manifest" : file.sidecarPath === undefined ? "the file's name" : "the control file";
}

/** Adds to a manifest what only the labels give, and holds the others to it. */
export function withLabels(
  stated: Pick<Extract, "file"> & { manifest: Partial<Manifest> },
  labels: Label[],
): { manifest: Partial<Manifest>; problems: Problem[] } {
  let { manifest } = stated;
  const problems: Problem[] = [];
  const givers = new Map<Label["kind"], string>();
  for (const label of labels) {
    const { kind, by, line, text } = label;
    const [value, known] = [valueOf(label), manifest[FIELDS[kind]]];
    const refuse = (message: string, cause: string) =>
      problems.push(problem("manifest-invalid", message, { line, value: excerpt(text), cause }));
    if (value === undefined) {
      refuse(`The ${by}'s date "${excerpt(text)}" is not a real date. Have it corrected.`, "bad date");
    } else if (known === undefined || known === null) {
      manifest = { ...manifest, [FIELDS[kind]]: value, ...(kind === "date" && { from: String(value) }) };
      givers.set(kind, `the ${by}`);
    } else if (!agrees(label, value, known, manifest)) {
      const other = givers.get(kind) ?? placeOfManifest(stated);
      const advice =
        kind === "date" && value < known
          ? "An old file may have been sent again. Ask for the right one."
          : "Ask the sender which is right.";
      const finding = `The ${by} gives the ${WORDS[kind]} ${excerpt(String(value))}, but ${other} gives ${known}.`;
      refuse(`${finding} ${advice}`, `${WORDS[kind]}s disagree`);
    }
  }
  return { manifest, problems };
}

/** For a file that is dated by a column, and perhaps in another place too. */
export function columnDisagreement(extract: Extract, greatest: { date: IsoDate; line: number } | Problem): Problem[] {
  if ("code" in greatest || greatest.date === extract.manifest.date) return [];
  const column = findColumn(extract.spec.columns, dateColumnOf(extract.spec)!)!.name;
  const message = `The greatest ${column} is ${greatest.date}, but the file is dated ${extract.manifest.date}. Ask the sender which is right.`;
  return [problem("manifest-invalid", message, { line: greatest.line, column, cause: "dates disagree" })];
}

/** For counts that have been brought to mean the entity's records. */
export function countDisagreement(counts: StatedCount[]): Problem[] {
  const [first] = counts;
  const other = counts.find(({ count }) => count !== first!.count);
  if (!other) return [];
  const message = `The ${first!.by} counts ${first!.count} records, but the ${other.by} counts ${other.count}. Ask the sender which is right.`;
  return [problem("manifest-invalid", message, { line: other.line, cause: "counts disagree" })];
}
