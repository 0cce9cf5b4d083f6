// Reads one sample's records into the columns' profiles.
import { hashOf } from "../values/text.js";
import { combined, keyFields, type Hashes } from "./key.js";
import { addValue, type Profile } from "./profile.js";
import type { Sample, SampleRecord } from "./sample.js";
import { filledWidth } from "./shape.js";
import { countTrailers, trailerPatterns } from "./trailer.js";

export interface Column {
  name: string;
  aliases: string[];
  since?: string;
  profile: Profile;
}

export interface Scan {
  hashes: Hashes;
  trailer: string[];
  /** Records of another width, or with a stray quote: how many, and the first one's line. */
  malformed: { count: number; line: number; strayQuotes: number };
  /** False where the file has more rows than were to be read. */
  whole: boolean;
}

/** `columns` has an entry for each field, null for one that is ignored. */
export async function scan(
  sample: Sample,
  columns: (Column | null)[],
  quote: string | null,
  most: number,
): Promise<Scan> {
  const { width, paddedWidth } = sample.shape;
  const kept = columns.filter((column) => column !== null);
  for (const { profile } of kept) for (const reading of profile.numbers) reading.sum = 0;
  const followed = keyFields(columns.map((column) => column?.name ?? "")).filter((field) => columns[field]);
  const byField = columns.map((_, field) => (followed.includes(field) ? new Float64Array(most) : null));
  const byName = new Map(followed.map((field) => [columns[field]!.name, byField[field]!]));
  const hashes: Hashes = { rows: 0, whole: new Float64Array(most), columns: byName };
  const malformed = { count: 0, line: 0, strayQuotes: 0 };

  const add = ({ fields, line, strayQuote }: SampleRecord): void => {
    const fits =
      fields.length === paddedWidth ? filledWidth(fields) <= width : fields.length === width && fields.at(-1);
    if (strayQuote || !fits) {
      if (malformed.count++ === 0) malformed.line = line;
      if (strayQuote) malformed.strayQuotes++;
      return;
    }
    let whole = 0;
    for (let field = 0; field < columns.length; field++) {
      const column = columns[field];
      if (!column) continue;
      const text = fields[field]!.trim();
      const hash = hashOf(text);
      addValue(column.profile, text, fields[field]!.length);
      whole = combined(whole, hash);
      const values = byField[field];
      if (values) values[hashes.rows] = text === "" ? NaN : hash;
    }
    hashes.whole[hashes.rows++] = whole;
  };

  const last: SampleRecord[] = [];
  for await (const records of sample.records(quote)) {
    for (const record of records) {
      if (hashes.rows + malformed.count + last.length === most) return { hashes, trailer: [], malformed, whole: false };
      if (record.text === undefined) add(record);
      else last.push(record);
    }
  }
  const trailers = last.splice(last.length - countTrailers(last, hashes.rows + malformed.count, width));
  last.forEach(add);
  const sums = kept.flatMap(({ name, profile }) => profile.numbers.map(({ mark, sum }) => ({ name, mark, sum })));
  return { hashes, trailer: trailerPatterns(trailers, hashes.rows + malformed.count, sums), malformed, whole: true };
}
