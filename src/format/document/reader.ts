// Reads a JSON or XML document as records.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { type Problem, UTF8_UNDER_CODE_PAGE, problem } from "../../values/problem.js";
import { quoted } from "../../values/text.js";
import type { Content } from "../bytes/content.js";
import type { Encoding } from "../bytes/encoding.js";
import type { RecordBatch } from "../extract.js";
import { MARKUP_BYTES } from "../markup.js";
import { type Garbled, type Utf8Watch, watchForUtf8 } from "../proof/code-page.js";
import type { ReadRequest, RecordReader } from "../record-format.js";
import { Unreadable, encodingAdvice, foreignKind } from "../unreadable.js";
import { surveyProblems } from "./advice.js";
import { createBatcher } from "./batches.js";
import { readRows } from "./rows.js";
import { openSource } from "./source.js";
import type { Source, Syntax } from "./syntax.js";

function wronglyDeclared({ line, word, garbled }: Garbled, { name }: Encoding): Problem {
  const message =
    `The file reads as UTF-8, but declares the encoding ${name}, so ${quoted(word)} would load as ${quoted(garbled)}. ` +
    `Have the declaration corrected. If ${quoted(garbled)} is right, approve the file.`;
  return problem("encoding", message, { line, cause: UTF8_UNDER_CODE_PAGE });
}

function checkKind({ top, firstLine: line }: Source, spec: EntitySpec): void {
  if (top.trim() === "") {
    const found = problem("columns-mismatch", "The file is empty. Ask for it again.", { cause: "empty" });
    throw new Unreadable(found, "it is empty");
  }
  const foreign = foreignKind(Buffer.from(top.slice(0, MARKUP_BYTES)), spec);
  if (foreign) throw new Unreadable(problem("columns-mismatch", foreign, { line, cause: "not an extract" }));
}

export async function openDocument(syntax: Syntax, content: Content, request: ReadRequest): Promise<RecordReader> {
  const { extract, opening, limits, described, observed, onBytes } = request;
  const { manifest } = extract;
  const unread = content.from(opening.start);
  const problems: Problem[] = [];
  const names = extract.spec.columns.map(({ name }) => name);
  const header = { names, line: null, delimiter: ",", fieldOf: [...names.keys()] };

  async function* pieces(): AsyncGenerator<Iterable<RecordBatch>> {
    let utf8: Utf8Watch | null = null;
    async function* body(): AsyncGenerator<Buffer> {
      for await (const chunk of unread) {
        onBytes(chunk);
        utf8?.add(chunk);
        yield chunk;
      }
    }
    const options = { limits, encodingAdvice: encodingAdvice(extract.spec), body: body() };
    const source = await openSource(syntax, content, opening, options);
    const { encoding, badBytes, firstLine } = source;
    const spec = syntax.specFor?.(source.top, extract) ?? extract.spec;
    // JSON Lines with no records is no bytes at all, which only a count can vouch for.
    if (manifest.count !== 0 || spec.records?.path !== undefined) checkKind(source, spec);
    const isDoubted = !extract.hasLoadedBefore && !extract.waived?.includes("encoding");
    if (isDoubted && encoding.name !== opening.encoding.name) utf8 = watchForUtf8(encoding, firstLine);
    const rows = readRows(source, spec);
    const batchesOf = createBatcher({ spec, badBytes, described });
    for await (const piece of rows.pieces) {
      observed.records += piece.length;
      yield batchesOf(piece);
    }
    observed.isClosed = rows.isClosed();
    const garbled = utf8?.found();
    const mismatches = surveyProblems(rows.survey);
    problems.push(...(garbled ? [wronglyDeclared(garbled, encoding)] : []), ...mismatches);
    // The page shows a file's names beside its spec's, and only now are they known.
    if (mismatches.length > 0) header.names = [...(rows.survey.isNamed ? names : []), ...rows.survey.extras.keys()];
  }

  return {
    header,
    problems,
    wideTitles: [],
    summed: [],
    pieces: pieces(),
    async skipRest() {
      for await (const chunk of unread) onBytes(chunk);
    },
    endsInLineBreak: () => null,
    endsInOpenValue: () => false,
  };
}
