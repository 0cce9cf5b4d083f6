// What the samples' names say of their deliveries: a date, a number or a time, parts, and the pattern for all that.
import { basename, dirname, resolve } from "node:path";
import type { IsoDate } from "../../values/column-type.js";
import { groupBy } from "../../values/group-by.js";
import { datedName, sharedPattern, withoutPacking } from "../file-name.js";
import type { Line } from "../yaml-text.js";
import { companionsOf, type Companions } from "./companions.js";
import { sequenceLine, sequenceOf, type Numbered } from "./numbers.js";
import type { SampleName } from "./sample-files.js";

interface Place {
  date?: IsoDate;
  sequence?: number;
  part?: number;
}

export interface Naming extends Companions {
  /** For `manifest.name`. */
  pattern: string;
  isDated: boolean;
  /** By path. */
  places: Map<string, Place>;
  sequence?: Line;
  /** On what the pattern leaves open. */
  note?: string;
  /** The words that are left for the entity's name. */
  stem: string;
  /** On samples that will not load as they are. */
  remarks: string[];
}

/** A name, in which each placeholder that has been found is one character that no name has. */
interface Marked extends Place {
  path: string;
  text: string;
  spelt: Partial<Record<Mark, string>>;
  parts?: number;
}

const MARKS = { date: "\x01", seq: "\x02", part: "\x03", parts: "\x04" } as const;
type Mark = keyof typeof MARKS;
const MARK_OR_FOLDER = new RegExp(`([${Object.values(MARKS).join("")}/])`);

/** Spark puts an id of the run, and counters of its own, after a part's number. */
const RUN_ID = /(-tid-\d+)?[-_]?[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}[^./]*/gi;
const PART_OF = /(\d+)([-_ ]?of[-_ ]?)(\d+)/i;
const PART = /(?<![a-z])((?:part|pt|p|chunk|shard|split|segment)[-_. ]?)(\d+)(?=[^/]*$)/i;
const TIME = new RegExp(`${MARKS.date}([-_T .]?)([01]\\d|2[0-3])(?:([-_.:]?)([0-5]\\d)(?:\\3([0-5]\\d))?)?(?!\\d)`);

export async function namingOf(samples: SampleName[]): Promise<Naming> {
  const dated = datedName(samples.map(({ name }) => name));
  const named = samples.map(({ path, name }, at): Marked => {
    const { before = withoutPacking(name), spelt, date, after = "" } = dated?.splits[at] ?? {};
    const text = (before + (date ? MARKS.date : "") + after).replace(RUN_ID, "*");
    return { path, text, date, spelt: { date: spelt } };
  });
  const isInFolder = samples.every(({ name }) => name.includes("/"));
  const cut = withParts(named, isInFolder) ?? named;
  const { files, format, ...order }: Ordered = dated ? withOrder(cut, dated.format) : { files: cut };
  const pattern = patternOf(files, format);
  const originals = new Map(samples.map(({ path, originalPath }) => [path, originalPath ?? path]));
  const spelt = files.map((file) => ({
    path: originals.get(file.path)!,
    contentPath: file.path,
    isInFolder,
    placeholders: placeholdersOf(file, format),
  }));
  return {
    ...order,
    pattern,
    isDated: dated !== null,
    stem: stemOf(pattern, samples[0]!),
    remarks: partsLacking(files),
    places: new Map(files.map(({ path, date, sequence, part }) => [path, { date, sequence, part }])),
    ...(await companionsOf(spelt)),
  };
}

interface Ordered extends Pick<Naming, "sequence" | "note"> {
  files: Marked[];
  /** Of the date, with any time. */
  format?: string;
}

/** What puts a date's deliveries in order: a time, a number, or only their arrival. */
function withOrder(files: Marked[], format: string): Ordered {
  const timed = withTimes(files);
  // The seconds of 09-30-01 are no number, even where they count up.
  const numbered = timed && /HH.mm/.test(timed.format) ? null : withNumbers(files);
  const [isSeveral, isWhole] = [hasSeveralADate(files), files[0]!.part === undefined];
  const counts = numbered && sequenceOf(numbered);
  // A file that is written at much the same time each day may be a minute later than the last.
  const isStamp = timed?.format.startsWith("HHmm");
  const countsOn = counts === "running" && !isStamp && new Set(files.map(({ date }) => date)).size > 1;
  const anyOrder = (note: string) => ({ name: "sequence", value: "any", note });

  // 0001 and 0002 are numbers. 00 and 01, or 09 and 10, are hours.
  if (isSeveral && timed && !countsOn && (counts !== "daily" || timed.files.some(({ sequence }) => sequence === 0))) {
    const sequence = anyOrder("a date's files load in the order of their times");
    return { files: timed.files, format: format + timed.format, sequence };
  }
  if (numbered && (isSeveral || countsOn)) {
    const note = isSeveral && isWhole ? "for pieces of one table, use {part} and no sequence" : undefined;
    return { files: numbered, format, sequence: sequenceLine(numbered), note };
  }
  if (isSeveral && isWhole) {
    const note = "a date's files load as they arrive; if each has its own sender, use sources and {source} instead";
    return { files, format, sequence: anyOrder(note) };
  }
  if (!timed?.format.includes("mm")) return { files, format };
  const note = `for several files a date, write the time as {date:${format}${timed.format}}, and add sequence: any`;
  return { files, format, note };
}

/** The parts of one delivery count once, and so do samples of one name. */
function hasSeveralADate(files: Marked[]): boolean {
  const deliveries = files.map(({ date, text, part }) => `${date} ${part === undefined ? text : text.match(/\d+/g)}`);
  return new Set(deliveries).size > new Set(files.map(({ date }) => date)).size;
}

function withParts(files: Marked[], isInFolders: boolean): Marked[] | null {
  if (files.every(({ text }) => PART_OF.test(text))) {
    return files.map((file) => {
      const [, part, , parts] = PART_OF.exec(file.text)!;
      const text = file.text.replace(PART_OF, `${MARKS.part}$2${MARKS.parts}`);
      return { ...file, text, part: Number(part), parts: Number(parts) };
    });
  }
  // In a folder, a file whose whole name is a number is a part too.
  const forms = isInFolders ? [PART, /(\/)(\d+)(?=(\.[^/]*)?$)/] : [PART];
  const form = forms.find((each) => files.every(({ text }) => each.test(text)));
  if (!form) return null;
  const parts = files.map((file) => ({
    ...file,
    text: file.text.replace(form, `$1${MARKS.part}`),
    part: Number(form.exec(file.text)![2]),
  }));
  // One file a date may be of part number 7, and no piece of anything.
  const isCut =
    new Set(parts.map(({ date, part }) => `${date} ${part}`)).size > new Set(parts.map(({ date }) => date)).size;
  return isCut || (isInFolders && form === PART) ? parts : null;
}

/** By the last run of digits that tells a date's deliveries apart. */
function withNumbers(files: Marked[]): (Marked & Numbered)[] | null {
  const runs = files.map(({ text }) => [...text.matchAll(/\d+/g)].filter(([digits]) => digits.length <= 15));
  if (runs.some(({ length }) => length !== runs[0]!.length)) return null;
  const candidates = [...runs[0]!.keys()].reverse().flatMap((at) => {
    const numbered = files.map((file, index) => {
      const { 0: digits, index: start } = runs[index]![at]!;
      const text = file.text.slice(0, start) + MARKS.seq + file.text.slice(start + digits.length);
      return { ...file, text, date: file.date!, sequence: Number(digits), spelt: { ...file.spelt, seq: digits } };
    });
    const places = new Set(numbered.map(({ date, sequence, part }) => `${date} ${sequence} ${part}`));
    const varies = new Set(numbered.map(({ sequence }) => sequence)).size > 1;
    return varies && places.size === files.length ? [numbered] : [];
  });
  return candidates.find((numbered) => sequenceOf(numbered) !== "any") ?? candidates[0] ?? null;
}

/** Where a time of day follows the date in every name, and no two deliveries have the same. */
function withTimes(files: Marked[]): { files: Marked[]; format: string } | null {
  const times = files.map(({ text }) => TIME.exec(text));
  if (!times.every((time) => time !== null)) return null;
  const formats = times.map(([, before, , between, minute, second]) =>
    [before!.replace("T", "'T'"), "HH", minute && `${between}mm`, second && `${between}ss`].filter(Boolean).join(""),
  );
  const timed = files.map((file, at) => ({
    ...file,
    text: file.text.replace(TIME, MARKS.date),
    sequence: Number(times[at]![0].replace(/\D/g, "")),
    spelt: { date: file.spelt.date + times[at]![0].slice(1) },
  }));
  const places = new Set(timed.map(({ date, sequence, part }) => `${date} ${sequence} ${part}`));
  return new Set(formats).size === 1 && places.size === files.length ? { files: timed, format: formats[0]! } : null;
}

const placeholderOf = (mark: Mark, format?: string) => (mark === "date" ? `{date:${format}}` : `{${mark}}`);

function placeholdersOf({ spelt }: Marked, format?: string): [string, string][] {
  return (["date", "seq"] as const).flatMap((mark): [string, string][] =>
    spelt[mark] === undefined ? [] : [[spelt[mark], placeholderOf(mark, format)]],
  );
}

function patternOf(files: Marked[], format?: string): string {
  const split = files.map(({ text }) => text.split(MARK_OR_FOLDER));
  const outline = (pieces: string[]) => pieces.filter((_, at) => at % 2 === 1).join("");
  // Names that put their numbers in different orders have no one pattern, so the first stands for all.
  const alike = split.filter((pieces) => outline(pieces) === outline(split[0]!));
  const pieces = split[0]!.map((piece, at) => {
    if (at % 2 === 0) return sharedPattern(alike.map((own) => own[at]!));
    const mark = (Object.keys(MARKS) as Mark[]).find((each) => MARKS[each] === piece);
    return mark ? placeholderOf(mark, format) : piece;
  });
  return pieces.join("");
}

/** A folder such as `dt=2026-12-01`, of files such as `part-0.csv`, is named by the folder that holds it. */
function stemOf(pattern: string, { path, name }: SampleName): string {
  const stem = pattern
    .replace(/((?<![a-z])(part|pt|p|chunk|shard|split|segment)[-_. ]?)?\{part\}([-_ ]?of[-_ ]?\{parts\})?/i, "_")
    .replace(/\{[^}]*\}|\w+=/g, "_")
    .replace(/(\.(snappy|zstd|gz))?\.parquet$/i, "");
  if (!name.includes("/") || /[\p{L}\p{N}]/u.test(stem.replace(/\.[a-z]\w{0,4}$/i, ""))) return stem;
  return basename(name.split("/").reduce((folder) => dirname(folder), resolve(path)));
}

function partsLacking(files: Marked[]): string[] {
  const numbered = files.filter(({ part }) => part !== undefined);
  const deliveries = groupBy(numbered, ({ date, sequence }) => `${date} ${sequence}`);
  return [...deliveries.values()].flatMap((own) => {
    const [{ path, parts = 0 }, count] = [own[0]!, new Set(own.map(({ part }) => part)).size];
    if (count < own.length)
      return `${basename(path)} will be quarantined: two files of its delivery have one part number.`;
    return count < parts
      ? `${basename(path)} is one of ${parts} parts, and will wait for those that were not given.`
      : [];
  });
}
