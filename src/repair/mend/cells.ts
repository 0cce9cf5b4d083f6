// Cells that an admin types over. Each must be there, and is kept with the value that it had.
import { findingsOf } from "../../control/findings.js";
import { openDelivery } from "../../format/delivery/records.js";
import type { Extract, TypedCell } from "../../format/extract.js";
import { fieldOfColumn } from "../../format/mend/records.js";
import { fieldText } from "../../format/text/fields.js";
import { findColumn } from "../../spec/entity-spec.js";
import { UsageError } from "../../values/errors.js";
import { groupBy } from "../../values/group-by.js";
import { closest } from "../../values/spelling.js";
import { problemInWords } from "../../values/words.js";
import { dataFilesIn, namedLike, refused, type Drafted, type Subject } from "./subject.js";

export interface CellRequest {
  /** For a delivery in parts. */
  part?: string;
  line: number;
  column: string;
  value: string;
}

/** `LINE:COLUMN=VALUE`, with `PART:` before it in a delivery of several files. */
export function namedCell(text: string): CellRequest {
  const [, part, line, column, value] = /^(?:(.+?):)??(\d{1,10}):([^=]+)=(.*)$/s.exec(text) ?? [];
  if (line === undefined)
    throw new UsageError(`"${text}" does not name a cell. Write LINE:COLUMN=VALUE, as in 4:DOB=1980-02-01.`);
  return { part, line: Number(line), column: column!.trim(), value: value! };
}

const byCopy = ({ record }: Subject) => `Correct a copy of the file, and give that: gateway mend ${record.id} FILE.`;

export async function draftCells(subject: Subject, cells: CellRequest[]): Promise<Drafted[]> {
  const { record, extract } = subject;
  if (!extract) throw refused(`${record.name} cannot be read as rows, so no cell can be set. ${byCopy(subject)}`);
  const files = dataFilesIn(subject);
  const byFile = groupBy(cells, (cell) => fileOf(subject, files, cell));
  const drafts: Drafted[] = [];
  for (const [file, own] of byFile) {
    const typed = (await withValuesNow(subject, file, own)).filter(({ was, value }) => was !== value);
    const correction = { kind: "cells" as const, file: file.file.name, cells: typed };
    if (typed.length > 0) drafts.push({ correction, entities: [record.entity!], files: [], doubts: [] });
  }
  if (drafts.length === 0) throw refused(`${record.name} has those values already.`);
  return drafts;
}

/** Where no part is named, it is the one that has a problem on that line. */
function fileOf({ home, record }: Subject, files: Extract[], { part, line, column }: CellRequest): Extract {
  if (files.length === 1) return files[0]!;
  const names = files.map(({ file }) => file.name);
  const { problems } = findingsOf(home, record.id);
  const atFault = problems.flatMap((each) => (each.line === line && each.file) || []);
  const found = part === undefined ? names.filter((name) => atFault.includes(name)) : namedLike(names, part);
  if (found.length === 1) return files[names.indexOf(found[0]!)]!;
  const example = `${atFault[0] ?? problems[0]?.file ?? names[0]}:${line}:${column}=VALUE`;
  throw refused(`File ${record.id} has several parts. Name the one that is meant, as in ${example}.`);
}

async function withValuesNow(subject: Subject, extract: Extract, cells: CellRequest[]): Promise<TypedCell[]> {
  const { spec, file } = extract;
  const wanted = new Map<number, TypedCell[]>();
  const typed = cells.map(({ line, column, value }) => {
    if (/[\0\p{Cs}]/u.test(value)) throw refused(`The value for line ${line}, ${column}, is not text.`);
    const cell = { line, column: columnNamed(extract, column), was: "", value: value.trim() };
    if (wanted.get(line)?.some((other) => other.column === cell.column))
      throw refused(`Line ${line}, ${cell.column}, is given twice.`);
    wanted.set(line, [...(wanted.get(line) ?? []), cell]);
    return cell;
  });

  const records = await openDelivery(extract, subject.read);
  try {
    for await (const batch of records.batches) {
      const malformed = batch.malformed.find(({ line }) => wanted.has(line!));
      if (malformed) throw refused(`Line ${malformed.line} cannot be split into its cells. ${byCopy(subject)}`);
      for (const [record, line] of batch.lines.entries()) {
        for (const cell of wanted.get(line) ?? []) {
          const field = fieldOfColumn(cell.column, spec, records.header!);
          if (field < 0) throw refused(`${file.name} does not have the column ${cell.column}. ${byCopy(subject)}`);
          cell.was = fieldText(batch, record, field);
        }
        wanted.delete(line);
      }
    }
    // A value that cannot be read spoils its column's total, and typing over it mends that too.
    const [fault] = (await records.finish()).problems;
    if (fault && fault.cause !== "control total")
      throw refused(`Typing over cells cannot mend this: ${problemInWords(fault)} Or: ${byCopy(subject)}`);
  } finally {
    await records.close();
  }
  const [missing] = wanted.keys();
  if (missing !== undefined)
    throw refused(`No record of ${file.name} starts on line ${missing}. Give the line that the report names.`);
  return typed;
}

function columnNamed({ spec }: Extract, given: string): string {
  const column = findColumn(spec.columns, given);
  if (column) return column.name;
  const names = spec.columns.map(({ name }) => name);
  const near = closest(given, names);
  throw refused(
    `The files of ${spec.entity} have no column "${given}". ${near ? `Did you mean ${near}?` : `There are ${names.join(", ")}.`}`,
  );
}
