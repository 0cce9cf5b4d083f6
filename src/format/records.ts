// Reads an identified file once, in whichever format it has, and holds it to its hash, counts and totals.
import { createReadStream } from "node:fs";
import { type Content, openContent } from "./bytes/content.js";
import type { Ending, Extract, Header, ReadSettings, RecordBatch, Records } from "./extract.js";
import { FORMATS } from "./formats.js";
import { type Opening, byteHasher, hashFormProblem, hashMismatch, openingOf, statedHex } from "./proof/byte-hash.js";
import { type Observed, fileProblems, lacksRecords, overlongEnding, whyIncomplete } from "./proof/ending.js";
import { createHasher, hashOf } from "./proof/hashes.js";
import { createTotal } from "./proof/totals.js";
import { Unreadable } from "./unreadable.js";

export { matchesByteHash } from "./proof/byte-hash.js";

function statedBy({ manifest: { count, hash, line } }: Extract): Observed {
  return {
    records: 0,
    titles: 0,
    strayQuote: null,
    counts: count === null ? [] : [{ count, by: "manifest", line }],
    totals: hash?.kind === "sum" ? [{ column: hash.column, total: hash.total, by: "manifest", line }] : [],
    noTrailer: null,
    overlong: null,
  };
}

/** As many as a report lists or a rejects table may take. */
function problemsWorthDescribing({ manifest, spec: { maxRejects } }: Extract, settings: ReadSettings): number {
  const allowed = "rows" in maxRejects ? maxRejects.rows : ((manifest.count ?? Infinity) * maxRejects.percent) / 100;
  return Math.max(settings.limits.problems, Math.ceil(allowed) || 0);
}

async function readRecords(
  content: Content,
  opening: Opening,
  extract: Extract,
  settings: ReadSettings,
): Promise<Records> {
  const { manifest, spec } = extract;
  const { limits } = settings;
  const format = FORMATS.find(({ fits }) => fits(content, spec))!;
  const hasher = await byteHasher(extract, opening, settings);
  // A workbook's hash covers its own bytes, and its digest only its values, which saving it again leaves alike.
  if (hasher && format.isRendered) await hashOf(createReadStream(extract.file.path), hasher);
  const bodyHasher = format.isRendered ? null : hasher;
  const digest = (manifest.hash?.kind === "sha256" && bodyHasher) || (await createHasher("sha256"));
  const hashers = new Set([digest, bodyHasher ?? digest]);
  const onBytes = (bytes: Buffer): void => hashers.forEach((each) => each.update(bytes));

  const observed = statedBy(extract);
  const described = problemsWorthDescribing(extract, settings);
  const reader = await format.open(content, { extract, opening, limits, described, observed, onBytes });
  const header = !opening.fault && reader.problems.length === 0 ? reader.header : null;
  const summed = [...observed.totals.map(({ column }) => column), ...reader.summed];
  const totals = new Map(header ? summed.map((column) => [column, createTotal(column, spec, header)]) : []);
  let wanted = true;

  async function* read(): AsyncGenerator<RecordBatch> {
    try {
      for await (const piece of reader.pieces) {
        if (!header || (!wanted && totals.size === 0)) continue;
        for (const batch of piece) {
          for (const total of totals.values()) total.add(batch);
          if (wanted && batch.lines.length + batch.malformed.length > 0) yield batch;
        }
      }
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      observed.overlong = error;
    }
  }
  const batches = read();

  async function ending(): Promise<Pick<Ending, "problems" | "cutShort">> {
    const fault = content.fault() ?? opening.fault;
    if (fault) return { problems: [fault.problem], cutShort: fault.cutShort };
    const actual = hasher?.hex();
    const intact = actual === undefined ? undefined : actual === statedHex(extract);
    if (observed.overlong) return overlongEnding(observed.overlong, intact);

    const complete = !lacksRecords(observed);
    const hashProblems = [
      hashFormProblem(extract),
      intact === false && (await hashMismatch(extract, opening, settings, { actual: actual!, complete })),
      ...observed.totals.flatMap((stated) => totals.get(stated.column)?.check(stated)),
    ].filter((found) => !!found);
    const file = { intact, empty: content.head.length === 0, endsInLineBreak: reader.endsInLineBreak() };
    return { problems: fileProblems(observed, reader, hashProblems), cutShort: whyIncomplete(observed, file) };
  }

  async function finish(): Promise<Ending> {
    wanted = false;
    while (!(await batches.next()).done);
    if (hasher) await reader.skipRest();
    return { records: observed.records, bodyDigest: digest.hex(), ...(await ending()) };
  }

  let finished: Promise<Ending> | undefined;
  return {
    header: reader.header,
    // Without `return`, leaving a loop early leaves the rest for `finish`.
    batches: { [Symbol.asyncIterator]: () => ({ next: () => batches.next() }) },
    finish: () => (finished ??= finish().finally(content.close)),
    close: content.close,
    progress: content.progress,
  };
}

export async function openRecords(extract: Extract, settings: ReadSettings): Promise<Records> {
  const content = await openContent(extract.file.path, settings.limits, extract.spec, true);
  try {
    return await readRecords(content, await openingOf(content, extract, settings), extract, settings);
  } catch (error) {
    await content.close();
    throw error;
  }
}

/** Every check of the whole file, without its rows. */
export async function survey(extract: Extract, settings: ReadSettings): Promise<Ending & { header: Header | null }> {
  const records = await openRecords(extract, settings);
  return { ...(await records.finish()), header: records.header };
}
