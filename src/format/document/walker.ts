// Follows a parser through a document, and gathers each record's values in the order of the spec's columns.
import type { DocumentFormat } from "../../spec/document-path.js";
import type { Limits } from "../../spec/limits.js";
import { excerpt } from "../text/fields.js";
import { flawWriter, type Numbered, pathAdvice, type Survey } from "./advice.js";
import { MOST_DEPTH, ofFile, tooDeep, tooLong } from "./faults.js";
import { numberSpeller } from "./numbers.js";
import { createOutline } from "./outline.js";
import { chosen, copyOf, type DocumentSpec, type Place, placesOf } from "./places.js";
import type { Attributes, Flaw, Listener, Name, Parser } from "./syntax.js";

export interface Row extends Numbered {
  /** Undefined where the record lacks the column. */
  values: (string | undefined)[];
  flaw: Flaw | null;
}

/** A value that is open. */
interface Frame {
  place: Place;
  /** Set for an array on the way to the records. Each of its items stands in its place. */
  isList: boolean;
  items: number;
  /** How many elements of each name have come, where a path chooses among them. */
  counts: Map<Place, number> | null;
}

const MOST_EXTRAS = 100;

export class Walker implements Listener {
  /** Those that have ended, and have not been taken. */
  rows: Row[] = [];
  readonly survey: Survey;
  parser!: Pick<Parser, "line" | "position">;

  readonly #limits: Limits;
  readonly #places;
  readonly #flaws;
  readonly #spellNumber;
  readonly #recordLevel: number;
  /** It is kept only until a record has shown that the path is right. */
  #outline: Listener | null;
  readonly #frames: Frame[] = [];
  #depth = 0;
  /** How deep the parser is in a value that nothing asks about. */
  #skipped = 0;
  /** The values that lie outside the records, for each record to start from. */
  readonly #outer: Row["values"];
  /** For each level, how many records had come when it last opened. */
  readonly #recordsBefore: number[] = [];
  /** Where each column's value was found. */
  readonly #sources: Place[] = [];
  #row: Row | null = null;
  #rowStart = 0;
  #lastLine = 0;
  #extras: string[] = [];

  constructor(format: DocumentFormat, spec: DocumentSpec, limits: Limits) {
    const outline = createOutline();
    this.#outline = outline;
    this.#limits = limits;
    this.#places = placesOf(format, spec);
    this.#flaws = flawWriter(format, spec);
    this.#spellNumber = spec.columns.map(numberSpeller);
    this.#recordLevel = this.#places.path.length - 1;
    this.#outer = spec.columns.map(() => undefined);
    this.survey = {
      format,
      spec,
      outline: outline.top,
      records: 0,
      firstLine: null,
      isNamed: false,
      extras: new Map(),
    };
  }

  open(name: Name, isArray: boolean, attributes?: Attributes): void {
    if (this.#depth + this.#skipped >= MOST_DEPTH) throw tooDeep(this.parser.line());
    this.#outline?.open(name, isArray);
    const place = this.#skipped > 0 ? null : this.#placeOf(name, attributes);
    if (!place) return void this.#skipped++;
    const isList = isArray && place.level >= 0 && !this.#isInList() && !this.#goesByIndex(place);
    const frame = (this.#frames[this.#depth++] ??= { place, isList, items: 0, counts: null });
    frame.place = place;
    frame.isList = isList;
    frame.items = 0;
    frame.counts = null;
    if (isList || place.level < 0) return;
    if (place.level === this.#recordLevel) return this.#startRecord();
    this.#recordsBefore[place.level] = this.survey.records;
    this.#places.levels.forEach((level, column) => level >= place.level && (this.#outer[column] = undefined));
  }

  value(name: Name, text: string, isNumber: boolean): void {
    this.#outline?.value(name, text, isNumber);
    const place = this.#skipped > 0 ? null : this.#placeOf(name);
    if (!place) return;
    if (place.level < 0) return this.#take(place, text, isNumber);
    if (place.level < this.#recordLevel || (this.#depth > 0 && !this.#isInList())) return;
    this.#startRecord();
    if (place.columns.length > 0) this.#take(place, text, isNumber);
    else this.#row!.flaw = this.#flaws.noObject(text);
    this.#endRecord();
  }

  close(text: string | null): void {
    this.#outline?.close(text);
    if (this.#skipped > 0) return void this.#skipped--;
    const { place, isList } = this.#frames[--this.#depth]!;
    if (isList) return;
    if (text !== null) this.#take(place, text, false);
    else if (place.columns.length > 0) this.#refuse(this.#flaws.nested(place.columns[0]!, place.name));
    if (place.level === this.#recordLevel) this.#endRecord();
  }

  broken(message: string, text: string): void {
    this.#outline?.broken(message, text);
    [this.#depth, this.#skipped, this.#extras] = [0, 0, []];
    if (!this.#row) this.#startRecord();
    this.#row!.flaw = { code: "row-shape", cause: "not JSON", column: null, message, record: text };
    this.#endRecord();
  }

  /** Throws for a record that is too long, whether or not it has ended. */
  checkLength(): void {
    if (!this.#row || this.parser.position() - this.#rowStart <= this.#limits.recordBytes) return;
    throw tooLong("The record", this.#limits, this.#row.startLine, this.#outline ? pathAdvice(this.survey) : "");
  }

  #isInList(): boolean {
    return this.#depth > 0 && this.#frames[this.#depth - 1]!.isList;
  }

  #goesByIndex({ level }: Place): boolean {
    return /^\d+$/.test(this.#places.path[level + 1]?.name ?? "");
  }

  #placeOf(name: Name, attributes?: Attributes): Place | null {
    const { path, inRecord } = this.#places;
    if (this.#depth === 0) {
      const root = name === null ? path[0] : path[0]!.children.get(name);
      return root?.choices.length ? chosen(root, 1, attributes) : (root ?? null);
    }
    const parent = this.#frames[this.#depth - 1]!;
    if (parent.isList) return parent.place;
    const key = name ?? String(parent.items++);
    const place = parent.place.level === this.#recordLevel ? inRecord(key) : parent.place.children.get(key);
    if (!place) return null;
    if (place.isExtra) return this.#noteExtra(place.name);
    if (place.choices.length === 0) return place;
    const number = ((parent.counts ??= new Map()).get(place) ?? 0) + 1;
    parent.counts.set(place, number);
    return chosen(place, number, attributes);
  }

  #noteExtra(name: string): null {
    const { spec, extras, isNamed } = this.survey;
    if (spec.extraColumns === "ignore" && isNamed) return null;
    if (extras.size + this.#extras.length < MOST_EXTRAS && !extras.has(name)) this.#extras.push(name);
    return null;
  }

  #startRecord(): void {
    const startLine = this.parser.line();
    const line = (this.#lastLine = Math.max(this.#lastLine + 1, startLine));
    this.#row = { values: this.#outer.slice(), number: this.survey.records + 1, startLine, line, flaw: null };
    this.#rowStart = this.parser.position();
  }

  #endRecord(): void {
    this.checkLength();
    const row = this.#row!;
    const { survey } = this;
    while (this.#extras.length > 0) survey.extras.set(excerpt(this.#extras.shift()!), row);
    survey.records++;
    if (!row.flaw?.record) survey.firstLine ??= row.startLine;
    this.rows.push(row);
    this.#row = this.#outline = null;
  }

  #take(place: Place, text: string, isNumber: boolean): void {
    const { columns } = place;
    for (let at = 0; at < columns.length; at++) {
      const column = columns[at]!;
      const value = isNumber ? this.#spellNumber[column]!(text) : text;
      if (!this.#row) this.#takeOuter(column, value);
      else if (this.#row.values[column] === undefined || this.#settle(column, place)) {
        this.#row.values[column] = value;
        this.#sources[column] = place;
        this.survey.isNamed = true;
      }
    }
  }

  #takeOuter(column: number, value: string): void {
    const isLate = this.survey.records > this.#recordsBefore[this.#places.levels[column]!]!;
    if (isLate) this.#refuse(this.#flaws.late(column));
    if (this.#outer[column] !== undefined) this.#refuse(this.#flaws.twice(column, []));
    this.#outer[column] = copyOf(value);
  }

  /**
   * A record has two values for a column. Beside the exact name, a loose one is another key, as `_id` is beside `id`,
   * and stays so. Returns whether the new value is the column's.
   */
  #settle(column: number, place: Place): boolean {
    const earlier = this.#sources[column]!;
    const [loose, ...others] = [earlier, place].filter((each) => each.loose === column);
    if (!loose || others.length > 0) {
      this.#refuse(this.#flaws.twice(column, [earlier.name, place.name]));
      return false;
    }
    loose.columns = loose.columns.filter((other) => other !== column);
    loose.isExtra = loose.columns.length + loose.children.size + loose.choices.length === 0;
    if (loose.isExtra) this.#noteExtra(loose.name);
    return loose === earlier;
  }

  /** Outside a record, a flaw is the whole file's. */
  #refuse(flaw: Flaw): void {
    if (!this.#row) throw ofFile({ ...flaw, code: "columns-mismatch" }, this.parser.line());
    this.#row.flaw ??= flaw;
  }
}
