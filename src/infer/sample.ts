// A sample file as inference sees it, whatever its format.
import type { Manifest } from "../format/extract.js";
import type { Garbled } from "../format/proof/code-page.js";
import type { NameRows } from "../format/text/name-rows.js";
import type { Escapes } from "./escapes.js";
import type { FixedLayout } from "./fixed/places.js";
import type { Filter, LineTypes } from "./line-types.js";
import type { Shape } from "./shape.js";

export interface SampleOptions {
  encoding?: string;
  /** Whether the first row names the columns. Left out, its look decides. */
  header?: boolean;
  /** Of a zip. */
  member?: string;
  /** The record type to read, where the files have several. */
  take?: string;
  /** Once the samples have shown which lines are rows. */
  filter?: Filter;
  /** JSON and XML: the path of the records. Left out, it is guessed. */
  records?: string;
  /** Once some sample has shown them. */
  escapes?: Escapes;
  fixed?: FixedLayout;
  recordLength?: number;
  isEncodingGuessed?: boolean;
}

export interface SampleRecord {
  fields: string[];
  line: number;
  /** Whether a quote in it is not closed properly. */
  strayQuote: boolean;
  followsBlank: boolean;
  /** The whole line, for the file's last few, which may be trailers. */
  text?: string;
  /** Set for one of those that is plainly no row. */
  isTrailer?: boolean;
}

export interface Sample {
  manifest: Partial<Manifest> | null;
  shape: Shape;
  lineTypes: LineTypes;
  findEscapes(): Escapes | null;
  findFixed(): FixedLayout | null;
  records(quote: string | null): AsyncGenerator<Iterable<SampleRecord>>;
  /** What the records so far have shown besides. */
  findings(): { nameRows: NameRows; garbled: Garbled | null; others: Map<string, number> };
}
