// A file's records without the personal values of erased keys. The file is proved first, by the bytes as they came.
import { findColumn, type ColumnSpec, type EntitySpec, type NamedColumn } from "../../spec/entity-spec.js";
import { erasedFinder, erasureRules, keysOf, ownRules, type ErasureRule } from "../../spec/erased-cells.js";
import { canonicalText } from "../../values/canonical.js";
import { mentionsAny, textOfProblem, withoutValues } from "../../values/erasure.js";
import { valueParser } from "../../values/parse.js";
import { Refusal, type Problem } from "../../values/problem.js";
import { specUnder, type Ending, type Extract, type Header, type RecordBatch, type Records } from "../extract.js";
import { cleanserOf } from "../proof/cleansed.js";
import { fieldText } from "../text/fields.js";

const SPACE = 0x20;

export function blankedRecords(records: Records, { spec, manifest, erasures = [] }: Extract): Records {
  const rules = ownRules(erasureRules(spec, erasures, manifest.source));
  if (rules.length === 0) return records;
  const keys = keysOf(rules);
  const blank = (problem: Problem) => (mentionsAny(textOfProblem(problem), keys) ? withoutValues(problem) : problem);
  const { header } = records;

  async function* batches(): AsyncGenerator<RecordBatch> {
    const blankBatch = header && batchBlanker(specUnder(header, spec), header, rules, blank);
    for await (const batch of records.batches) yield blankBatch!(batch);
  }

  async function finish(): Promise<Ending> {
    const ending = await records.finish();
    return { ...ending, problems: ending.problems.map(blank) };
  }

  return { ...records, batches: batches(), finish };
}

function batchBlanker(spec: EntitySpec, header: Header, rules: ErasureRule[], blank: (problem: Problem) => Problem) {
  let batch: RecordBatch;

  /** A key is found even where it breaks its column's rules. */
  function readerOf({ sqlName }: NamedColumn): (record: number) => string | null {
    const column = findColumn<ColumnSpec>(spec.columns, sqlName)!;
    const field = header.fieldOf[spec.columns.indexOf(column)]!;
    const [cleanse, parse] = [cleanserOf(spec, column), valueParser({ ...column, length: undefined })];
    return (record) => {
      const text = field < 0 ? "" : cleanse(fieldText(batch, record, field).trim());
      if (text === "") return column.default ?? null;
      const value = parse(text);
      return value instanceof Refusal ? null : canonicalText(column, value);
    };
  }
  const erasedIn = erasedFinder(spec, rules, readerOf);

  return (given: RecordBatch): RecordBatch => {
    batch = given;
    const { width, bounds } = given;
    const malformed = given.malformed.map(blank);
    const lines = malformed.flatMap((problem, at) => (problem === given.malformed[at] ? [] : problem.line!));
    let hadValues = lines.length > 0;
    let bytes: Uint8Array | undefined;
    for (let record = 0; record < given.lines.length; record++) {
      const erased = erasedIn(record);
      if (!erased) continue;
      lines.push(given.lines[record]!);
      bytes ??= new Uint8Array(given.bytes);
      // Nothing says what a field that no column reads may hold, so it goes too.
      const kept = header.fieldOf.filter((_, at) => !erased.columns.includes(spec.columns[at]!.sqlName));
      for (let field = 0, at = record * (width + 1); field < width; field++, at++) {
        if (kept.includes(field)) continue;
        hadValues ||= fieldText(given, record, field) !== "";
        bytes.fill(SPACE, bounds[at]! + 1, bounds[at + 1]);
      }
    }
    if (lines.length === 0) return given;
    return { ...given, malformed, ...(bytes && { bytes, written: undefined }), erased: { lines, hadValues } };
  };
}
