// The comments at the top of an inferred spec: what was read, what was skipped, and what will not load.
import { basename } from "node:path";
import { quoted } from "../values/text.js";
import { plural } from "../values/words.js";
import { arrivalRemarks } from "./delivery/lines.js";
import { documentRemarks } from "./document-lines.js";
import { allTypes } from "./line-types.js";
import { shellWord } from "./members.js";
import type { Survey } from "./survey.js";

type File = Survey["files"][number];

const MOST_REMARKS = 10;

export function headingOf({ files, naming, document }: Survey, entity: string): string[] {
  const rows = files.reduce((sum, { hashes }) => sum + hashes.rows, 0);
  const from = files.length === 1 ? basename(files[0]!.path) : `${files.length} files`;
  const heading = [`Inferred from ${plural(rows, "row")} of ${from}. Settle each comment before you rely on it.`];
  if (files.some(({ whole }) => !whole)) {
    heading.push("Only the first rows were read, so no trailer was looked for. Try the rest with `gateway check`.");
  }
  heading.push(...recordTypes(files));
  for (const remark of [skippedTitles, loneName, skippedNames, secondTable]) {
    // Samples are mostly alike, so the first that calls for a remark stands for the others.
    const [file, ...others] = files.filter((each) => remark(each).length > 0);
    if (!file) continue;
    const place = others.length > 0 ? `${basename(file.path)} and ${others.length} more` : basename(file.path);
    const [first, ...rest] = remark(file);
    heading.push(`In ${place}, ${first}`, ...rest);
  }
  for (const file of files) {
    for (const [first, ...rest] of [malformedLines(file), unitsRow(file), garbledText(file)])
      if (first) heading.push(`${basename(file.path)} will be quarantined: ${first}`, ...rest);
  }
  if (document) heading.push(...documentRemarks(document));
  heading.push(...[...naming.remarks, ...naming.unproved].slice(0, MOST_REMARKS));
  if (!naming.isDated && !files[0]!.manifest && !files[0]!.header[0]?.includes("{date")) {
    heading.push(
      `No date was found in the name, so give each file a manifest: gateway stamp FILE --entity ${entity} --date D`,
      ...arrivalRemarks(naming),
    );
  }
  return heading;
}

function recordTypes(files: File[]): string[] {
  const types = allTypes(files.map(({ lineTypes }) => lineTypes));
  if (types.length === 0) return [];
  return [
    `There are ${types.length} record types, and a spec takes one. For another, run this again with its option:`,
    ...types.map(({ pattern, lines, fields }) => {
      return `  --take ${shellWord(pattern)}  (${plural(lines, "line")}${fields === null ? "" : ` of ${fields} fields`})`;
    }),
    "To give each row the fields of a line above it, such as its batch's, see `groups` in docs/record-types.md.",
  ];
}

const MOST_TITLES_SHOWN = 10;

function skippedTitles({ shape: { titles } }: File): string[] {
  if (titles.length === 0) return [];
  const more = titles.length - MOST_TITLES_SHOWN;
  return [
    "the lines above the column names are skipped as titles. If they are data, have them sent as a file of their own:",
    ...titles.slice(0, MOST_TITLES_SHOWN).map(({ line, text }) => `  line ${line}: ${quoted(text)}`),
    ...(more > 0 ? [`  and ${more} more, up to line ${titles.at(-1)!.line}`] : []),
  ];
}

function loneName({ shape: { names, typed } }: File): string[] {
  if (names?.length !== 1 || typed) return [];
  return [`${quoted(names[0]!)} is taken for the name of the only column. If it is a record, add --no-header.`];
}

function skippedNames({ nameRows: { count, firstLine } }: File): string[] {
  if (count === 0) return [];
  const more = count > 1 ? `, like ${count - 1} more` : "";
  return [`line ${firstLine} repeats or underlines the column names, and is skipped${more}.`];
}

function secondTable({ afterGap }: File): string[] {
  if (afterGap === null) return [];
  return [
    `line ${afterGap} follows an empty line, and is read as a row. If another table starts there, have it left out.`,
  ];
}

function malformedLines({ malformed: { count, line, isStrayQuote }, shape }: File): string[] {
  if (count === 0) return [];
  const more = count > 1 ? `, and ${count - 1} more do not` : "";
  const finding = `line ${line} does not split into ${shape.width} fields${more}.`;
  const advice =
    "A quote in it is not written twice. If it is written \\\", add escape: '\\'. Otherwise have it corrected.";
  return isStrayQuote ? [finding, advice] : [finding];
}

function unitsRow({ units }: File): string[] {
  if (!units) return [];
  return [
    `line ${units.line} holds units or more names (${quoted(units.fields.filter(Boolean).join(" "))}), and no values.`,
    "Have that line left out. To load it as a row, make its columns text.",
  ];
}

function garbledText({ garbled }: File): string[] {
  if (!garbled) return [];
  const { word, line } = garbled;
  return [`it reads as UTF-8, and ${quoted(word)} on line ${line} would be garbled. Leave out --encoding.`];
}
