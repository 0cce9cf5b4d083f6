// Reads one sample's records into the columns' profiles.
import type { Holding } from "../format/parquet/columns.js";
import { hashOf } from "../values/text.js";
import { combined, keyFields, type Hashes } from "./key.js";
import { isTotalRow, isUnitsRow } from "./odd-rows.js";
import { addField, type Profile } from "./profile.js";
import type { Sample, SampleRecord } from "./sample.js";
import { filledWidth, isTyped } from "./shape.js";
import { statedPatterns } from "./stated-patterns.js";
import { countTrailers } from "./trailer.js";

export interface Column {
  name: string;
  aliases: string[];
  /** Set where the file's name for it cannot be its name in a table, so that it is taken by its place. */
  place?: { field: number; nameInFile: string };
  /** JSON and XML: where it lies, if its name does not say. */
  path?: string;
  since?: string;
  until?: string;
  /** As the last sample states it, if that has types. */
  holds?: Holding;
  profile: Profile;
}

export interface Scan extends ReturnType<Sample["findings"]> {
  hashes: Hashes;
  header: string[];
  trailer: string[];
  /** Records of another width, or with a stray quote: how many, and the first one's line. */
  malformed: { count: number; line: number; isStrayQuote: boolean; strayQuotes: number };
  /** With no quote, the values that are in quotes all the same. */
  inQuotes: { count: number; example: string };
  /** A first row that holds units. It is left out of the profiles. */
  units: SampleRecord | null;
  /** The first record that follows an empty line, where few do. */
  afterGap: number | null;
  /** False where the file has more rows than were to be read. */
  whole: boolean;
}

/** A few seconds' work, and at most 130 MB of hashes. */
const MOST_VALUES = 15_000_000;
const MOST_ROWS = 1_100_000;

export const rowsToRead = (width: number, files: number): number =>
  Math.ceil(Math.min(MOST_ROWS, MOST_VALUES / width) / files);

/** `columns` has an entry for each field, null for one that is ignored. */
export async function scan(
  sample: Pick<Sample, "shape" | "lineTypes" | "records" | "findings">,
  columns: (Column | null)[],
  quote: string | null,
  most: number,
  date: string | undefined,
): Promise<Scan> {
  const { width, paddedWidth } = sample.shape;
  const kept = columns.filter((column) => column !== null);
  for (const { profile } of kept) for (const reading of profile.numbers) reading.sum = 0;
  const followed = keyFields(columns.map((column) => column?.name ?? "")).filter((field) => columns[field]);
  const byField = columns.map((_, field) => (followed.includes(field) ? new Float64Array(most) : null));
  const byName = new Map(followed.map((field) => [columns[field]!.name, byField[field]!]));
  const hashes: Hashes = { rows: 0, whole: new Float64Array(most), columns: byName };
  const malformed = { count: 0, line: 0, isStrayQuote: false, strayQuotes: 0 };
  const inQuotes = { count: 0, example: "" };
  const gaps = { count: 0, line: 0 };
  const profiles = columns.map((column) => column?.profile);
  let records = 0;
  /** A first row of words waits until the others have shown their columns' types. */
  let words: SampleRecord | null = null;

  function addRow({ fields }: SampleRecord): void {
    let whole = 0;
    for (let field = 0; field < columns.length; field++) {
      const profile = profiles[field];
      if (!profile) continue;
      const text = addField(profile, fields[field]!);
      if (quote === null && /^".*"$/s.test(text) && inQuotes.count++ === 0) inQuotes.example = text;
      const hash = hashOf(text);
      whole = combined(whole, hash);
      const values = byField[field];
      if (values) values[hashes.rows] = text === "" ? NaN : hash;
    }
    hashes.whole[hashes.rows++] = whole;
  }

  function add(record: SampleRecord): void {
    const { fields, line, strayQuote, followsBlank } = record;
    const isFirst = records++ === 0;
    if (followsBlank && !isFirst && gaps.count++ === 0) gaps.line = line;
    const fits =
      fields.length === paddedWidth ? filledWidth(fields) <= width : fields.length === width && fields.at(-1);
    if (strayQuote || !fits) {
      if (malformed.count++ === 0) [malformed.line, malformed.isStrayQuote] = [line, strayQuote];
      if (strayQuote) malformed.strayQuotes++;
    } else if (isFirst && sample.shape.names && !sample.shape.typed && !fields.some(isTyped)) words = record;
    else addRow(record);
  }

  function result(trailers: SampleRecord[], whole: boolean): Scan {
    const units = words && isUnitsRow(words.fields, profiles) ? words : null;
    if (words && !units) addRow(words);
    const findings = sample.findings();
    // A skipped name row leaves a gap of its own, and some files have one after every line.
    const isGapTelling = gaps.count > 0 && 2 * gaps.count < records && findings.nameRows.count === 0;
    const sums = kept.flatMap(({ name, profile }) => profile.numbers.map(({ mark, sum }) => ({ name, mark, sum })));
    const facts = { rows: records, others: findings.others, sums, date };
    const top = sample.lineTypes.header;
    const header = statedPatterns(top ? [{ ...top, fields: [] }] : [], whole ? facts : { ...facts, rows: 0 }, true);
    const trailer = statedPatterns(
      trailers.map(({ text = "", fields }) => ({ text, fields })),
      facts,
    );
    return {
      ...findings,
      hashes,
      header,
      trailer,
      malformed,
      inQuotes,
      units,
      afterGap: isGapTelling ? gaps.line : null,
      whole,
    };
  }

  const last: SampleRecord[] = [];
  for await (const piece of sample.records(quote)) {
    for (const record of piece) {
      if (records + last.length === most) return result([], false);
      if (record.text === undefined) add(record);
      else last.push(record);
    }
  }
  const trailers = last.splice(
    last.length - countTrailers(last, { rows: records, others: sample.findings().others }, width),
  );
  const final = last.pop();
  last.forEach(add);
  if (final && isTotalRow(final.fields, profiles, records)) trailers.unshift(final);
  else if (final) add(final);
  return result(trailers, true);
}
