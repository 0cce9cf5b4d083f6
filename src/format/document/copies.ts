// Some of a document's records, in a form that can be mended and loaded under the same spec.
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { Content } from "../bytes/content.js";
import type { CopyRequest, RecordCopies } from "../record-format.js";
import { rowWriter } from "../row-text.js";
import { dialectOf, endOf, startOf } from "../text/fields.js";
import { tokenStream } from "../text/token-stream.js";
import { encodingAdvice } from "../unreadable.js";
import { readRows } from "./rows.js";
import { openSource } from "./source.js";
import type { Source, Syntax } from "./syntax.js";

async function* linesOf(source: Source, isWanted: CopyRequest["isWanted"]): AsyncGenerator<Buffer[]> {
  const { bytes, encoding, firstLine, limits } = source;
  const options = { dialect: dialectOf(null, null), firstLine, recordBytes: limits.fileBytes, keepBack: 0 };
  for await (const piece of tokenStream(encoding.toUtf8(bytes), options)) {
    const wanted = [...piece.lines.subarray(0, piece.count).keys()].filter((at) => isWanted(piece.lines[at]!));
    yield wanted.map((at) => piece.bytes.subarray(startOf(piece, at), endOf(piece, at)));
  }
}

async function* fieldsOf(
  source: Source,
  spec: EntitySpec,
  isWanted: CopyRequest["isWanted"],
): AsyncGenerator<Buffer[]> {
  const lineOf = rowWriter(",");
  for await (const rows of readRows(source, spec).pieces) {
    for (const { line, values, flaw } of rows) {
      if (!isWanted(line)) continue;
      const fields = flaw?.record === undefined ? values.map((value) => value ?? null) : [flaw.record];
      yield [Buffer.from(lineOf(fields).slice(0, -1))];
    }
  }
}

/** A line of JSON Lines stands alone. Any other record needs its document, so its values are given in its place. */
export async function copyRecords(syntax: Syntax, content: Content, request: CopyRequest): Promise<RecordCopies> {
  const { extract, opening, limits, needsFields, isWanted } = request;
  const source = await openSource(syntax, content, opening, { limits, encodingAdvice: encodingAdvice(extract.spec) });
  const spec = syntax.specFor?.(source.top, extract) ?? extract.spec;
  const isLines = spec.records?.path === undefined && syntax.hasRecordPerLine?.(source.top);
  if (isLines && !needsFields) return { names: null, records: linesOf(source, isWanted) };
  return { names: spec.columns.map(({ name }) => name), records: fieldsOf(source, spec, isWanted) };
}
