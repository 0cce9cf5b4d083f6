// From sample files to the text of a spec. What the samples cannot prove is a comment.
import { DELIMITERS } from "../format/text/fields.js";
import { sqlName } from "../spec/sql-name.js";
import { quoted } from "../values/text.js";
import { calendarLine } from "./calendar.js";
import { chooseType, habitsOf, type Choice } from "./choose-type.js";
import { hashesByDelivery, nameLines, sequenceLines, usesName } from "./delivery/lines.js";
import { namingOf } from "./delivery/naming.js";
import { sampleNames } from "./delivery/sample-files.js";
import { documentLines } from "./document-lines.js";
import { dateInLine, entityFromName, LONGEST_NAME, shortened } from "./file-name.js";
import { formOf } from "./fixed/form.js";
import { PLACES_NOTE, encodingLine, fixedLines, upToBytes, withPlace } from "./fixed/spec-lines.js";
import { headingOf } from "./heading.js";
import { findKey, keysCarryOver, repeatsRows } from "./key.js";
import { entityOfMember } from "./members.js";
import type { SampleOptions } from "./sample.js";
import type { Column } from "./scan.js";
import { sharedPatterns } from "./stated-patterns.js";
import { statedType } from "./stated-type.js";
import { survey, type Survey } from "./survey.js";
import { comment, yamlLines, type Line } from "./yaml-text.js";

export interface InferOptions extends Omit<SampleOptions, "escapes" | "filter" | "fixed" | "isEncodingGuessed"> {
  entity?: string;
}

type Chosen = Column & Choice;

/** Where a sample's content lies, and the credential whose PGP key signed it. */
export type OpenSample = (path: string) => Promise<{ path: string; signedBy?: string }>;

export async function inferSpec(
  named: string[],
  given: InferOptions,
  open: OpenSample = async (path) => ({ path }),
): Promise<{ entity: string; text: string }> {
  const samples = [];
  for (const { name, path } of sampleNames(named)) samples.push({ name, originalPath: path, ...(await open(path)) });
  const signers = [...new Set(samples.map(({ signedBy }) => signedBy))];
  const paths = samples.map(({ path }) => path);
  const options = { ...given, ...(await formOf(paths[0]!, given)) };
  const found = await survey(paths, await namingOf(samples), options);
  const { shape, manifest } = found.files.at(-1)!;
  const entity = (options.entity ?? manifest?.entity ?? entityOf(found, options)).toUpperCase();
  const habits = habitsOf(
    found.columns.map(({ profile }) => profile),
    shape.delimiter,
    shape.titles.map(({ text }) => text),
  );
  const columns = found.columns.map((column, index) => {
    const { name, profile, holds } = column;
    const choice = holds ? statedType(holds, profile) : chooseType(name, profile, habits);
    return { ...column, ...(found.fixed ? withPlace(choice, column.profile, found.fixed.places[index]!) : choice) };
  });
  const marks = new Set(columns.flatMap(({ settings }) => settings.decimalMark ?? []));
  const decimalMark = marks.size === 1 ? [...marks][0] : undefined;
  const nulls = [...new Set(columns.flatMap(({ profile }) => [...profile.zeroDates]))];
  const sources = [...new Set(found.files.flatMap((file) => file.manifest?.source ?? []))];

  const lines = yamlLines([
    { name: "entity", value: entity },
    ...keyLines(found, columns),
    calendarLine(found.files.flatMap(({ date }) => date ?? [])),
    ...sequenceLines(found),
    { name: "sources", value: sources.length > 0 ? sources : undefined, note: "add the other senders" },
    ...formatLines(found, options),
    { name: "nulls", value: nulls.length > 0 ? nulls : undefined, note: "a date of zeros is taken for no date" },
    { name: "decimalMark", value: decimalMark },
    { name: "member", value: options.member },
    ...recordsLines(found),
    ...manifestLines(found),
    {
      name: "signedBy",
      value: signers.length === 1 ? signers[0] : undefined,
      note: "the PGP key that signed the samples",
    },
    {
      name: "columns",
      note: found.fixed && PLACES_NOTE,
      children: columns.map((column, index) => columnLine(column, index, decimalMark !== undefined, found)),
    },
  ]);
  return { entity, text: `${[...headingOf(found, entity).map(comment), ...lines].join("\n")}\n` };
}

/** The entities that share a file need a name each. */
function entityOf({ naming, filter }: Survey, { member }: InferOptions): string {
  const entity = member === undefined ? entityFromName(naming.stem) : entityOfMember(member);
  return [entity, sqlName(filter.take?.[0] ?? "").replace(/^_/, "")].filter(Boolean).join("_");
}

function specName({ name }: Column, index: number): string {
  const plain = sqlName(name);
  if (Buffer.byteLength(plain) > LONGEST_NAME + 5) return `${shortened(plain, LONGEST_NAME)}_${index + 1}`;
  return name;
}

function columnLine(column: Chosen, index: number, sharesMark: boolean, { files }: Survey): Line {
  const name = specName(column, index);
  const aliases = name === column.name || column.place ? column.aliases : [column.name, ...column.aliases];
  const settings = {
    ...column.settings,
    ...(sharesMark && { decimalMark: undefined }),
    aliases: aliases.length > 0 ? aliases : undefined,
    field: column.place?.field,
    path: column.path,
    since: column.since,
    until: column.until,
  };
  const isBare = Object.values(settings).filter((value) => value !== undefined).length === 1;
  const renamed =
    column.aliases.length > 0 ? "taken for one column with two names, since they share a place" : undefined;
  const placed = column.place && `the file calls it ${quoted(column.place.nameInFile)}, so it is taken by its place`;
  const { runs, looks } = column.profile;
  const isOnePerFile = files.length > 1 && runs.count === files.length && looks.seen > files.length;
  const exported =
    isOnePerFile &&
    settings.type === "timestamp" &&
    "one value a file; if it is only the time of the export, write ignore";
  const note = [column.note, renamed, placed, exported].filter(Boolean).join("; ");
  return { name, value: isBare ? settings.type : settings, note };
}

function keyLines(found: Survey, columns: Chosen[]): Line[] {
  const hashes = hashesByDelivery(found);
  // A word for "no value" would leave a key empty.
  const candidates = columns
    .filter(({ settings }) => !settings.map)
    .map(({ name, settings }) => ({ name, type: settings.type }));
  const key = findKey(candidates, hashes);
  if (key.length === 0) {
    return [{ name: "mode", value: "append", note: "no key was found; with one, it could be snapshot or delta" }];
  }
  const names = columns.flatMap((column, index) =>
    key.some(({ name }) => name === column.name) ? specName(column, index) : [],
  );
  const isWholeSet = key.every(({ type }) => type !== "date" && type !== "timestamp") && keysCarryOver(key, hashes);
  const sharing = hashes.some(repeatsRows)
    ? "only equal rows share it here, and they load as one"
    : "no two rows share it here";
  return [
    isWholeSet
      ? {
          name: "mode",
          value: "snapshot",
          note: "a key that a file lacks is deleted; use delta if files hold only changes",
        }
      : { name: "mode", value: "delta", note: "rows are added or updated; use snapshot if each file is the whole set" },
    { name: "key", value: names, note: `${sharing}; is that always so?` },
  ];
}

function formatLines(found: Survey, options: InferOptions): Line[] {
  if (found.document) return documentLines(found.document, options.encoding);
  return found.fixed ? fixedLines(found.fixed, options) : layoutLines(found, options);
}

function layoutLines({ files, quote, escapes }: Survey, options: SampleOptions): Line[] {
  const { delimiter, names, width, typed } = files.at(-1)!.shape;
  if (typed) {
    const note = `not loaded: ${typed.leftOut.join(", ")}`;
    return typed.leftOut.length > 0 ? [{ name: "extraColumns", value: "ignore", note }] : [];
  }
  // Where it can, the gateway finds the separator in each file, so one that a spreadsheet saved again still loads.
  const mustState = !DELIMITERS.includes(delimiter) || names === null || width === 1;
  const unnamed = new Set(
    files.flatMap(({ shape }) => shape.names?.flatMap((name, field) => (name === "" ? field + 1 : [])) ?? []),
  );
  const inQuotes = files.find((file) => file.inQuotes.count > 0)?.inQuotes.example;
  const keptQuotes = inQuotes === undefined ? "" : `; ${inQuotes.slice(0, LONGEST_NAME)} loads with its quotes`;
  return [
    encodingLine(options),
    {
      name: "delimiter",
      value: mustState ? delimiter.replace("\t", "tab") : undefined,
      note:
        width === 1
          ? "no separator was found; for fixed-width records, give each column a width, and each amount impliedDecimals"
          : undefined,
    },
    {
      name: "quote",
      value: quote === null ? "none" : undefined,
      note: `${escapes ? "values are escaped, and never quoted" : "some values start with a quote of their own"}${keptQuotes}`,
    },
    {
      name: "escape",
      value: escapes?.escape,
      note:
        escapes?.escapeStyle === "csv"
          ? 'within quotes, \\" is a quote and \\\\ a backslash'
          : "\\N is no value, \\t a tab, \\n a line break and \\\\ a backslash",
    },
    { name: "escapeStyle", value: escapes?.escapeStyle },
    {
      name: "header",
      value: names === null ? false : undefined,
      note: "the first row is data; name the columns below",
    },
    {
      name: "extraColumns",
      value: unnamed.size === 0 ? undefined : "ignore",
      note: `column ${[...unnamed].join(", ")} has no name, and is not loaded; to load one, name it below with its field`,
    },
  ];
}

const oneOrList = (patterns: string[] = []) => (patterns.length > 1 ? patterns : patterns[0]);

function recordsLines({ filter: { take, skip } }: Survey): Line[] {
  const children = [
    { name: "take", value: oneOrList(take), note: "these lines are the rows" },
    {
      name: "skip",
      value: oneOrList(skip),
      note: take ? "these are left out" : "these look like comments, and are left out",
    },
  ];
  return (take ?? skip) ? [{ name: "records", children }] : [];
}

function manifestLines(found: Survey): Line[] {
  const { files, document } = found;
  const { trailer: lastTrailer, lineTypes, shape } = files.at(-1)!;
  const header = lineTypes.header
    ? sharedPatterns(files.map((file) => file.header).filter(({ length }) => length > 0))
    : [];
  const trailer =
    lastTrailer.length > 0 ? sharedPatterns(files.flatMap((file) => (file.whole ? [file.trailer] : []))) : [];
  if (!usesName(found) && header.length + trailer.length === 0) return [];
  const isCounted =
    shape.typed || document?.isClosed || [...header, ...trailer].some((line) => line.includes("{count"));
  const isUnchecked = !header[0]?.includes("{date") && dateInLine(lineTypes.header?.text ?? "") !== null;
  const unchecked = isUnchecked ? "; its date is not the file's, so it is not checked" : "";
  const children = [
    ...nameLines(found, !!isCounted || !!files.at(-1)!.manifest),
    {
      name: "header",
      value: oneOrList(header.map(upToBytes)),
      note: `this starts each file, and is not loaded${unchecked}`,
    },
    { name: "trailer", value: oneOrList(trailer.map(upToBytes)), note: "this ends each file, and is not loaded" },
  ];
  return [{ name: "manifest", children }];
}
