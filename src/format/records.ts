// Reads an identified file once, in whichever format it has, and holds it to its hash, counts and totals.
import { statSync } from "node:fs";
import { dateColumnOf } from "../spec/line-pattern.js";
import { inMember } from "../values/part-lines.js";
import type { Problem } from "../values/problem.js";
import { type Content, openContent, openHead, withContent } from "./bytes/content.js";
import {
  type Ending,
  type Extract,
  type Header,
  type ReadSettings,
  type RecordBatch,
  type Records,
  specUnder,
} from "./extract.js";
import { columnDisagreement, withLabels } from "./proof/agreement.js";
import { formatOf } from "./formats.js";
import { mendedTotal } from "./mend/records.js";
import { type Opening, hashFormProblem, hashMismatch, openingOf, statedHex } from "./proof/byte-hash.js";
import { codePageProblem, watchForUtf8 } from "./proof/code-page.js";
import { farPastCount } from "./proof/counts.js";
import { startDigests } from "./proof/digests.js";
import {
  fileProblems,
  isCountOf,
  lacksRecords,
  maybeCut,
  type Observed,
  overlongEnding,
  statedBy,
  whyIncomplete,
} from "./proof/ending.js";
import { greatestDate } from "./proof/greatest-date.js";
import { recordsAbove } from "./proof/records-above.js";
import { totalRow } from "./proof/total-row.js";
import { createTotal } from "./proof/totals.js";
import type { RecordReader } from "./record-format.js";
import { Unreadable } from "./unreadable.js";

export { matchesByteHash } from "./proof/byte-hash.js";

/** Reading stops this far past a manifest's count. A smaller surplus is counted in full, since it may show the cause. */
const MOST_SURPLUS = 10_000;
/** Up to this size, a file is soon read in full. */
const GLANCE_BYTES = 2 ** 20;

/** As many as a report lists or a rejects table may take. */
function problemsWorthDescribing({ manifest, spec: { maxRejects } }: Extract, settings: ReadSettings): number {
  const allowed = "rows" in maxRejects ? maxRejects.rows : ((manifest.count ?? Infinity) * maxRejects.percent) / 100;
  return Math.max(settings.limits.problems, Math.ceil(allowed) || 0);
}

async function* batchesOf(extract: Extract, settings: ReadSettings): AsyncGenerator<RecordBatch> {
  const records = await openRecords(extract, settings);
  try {
    yield* records.batches;
  } finally {
    await records.close();
  }
}

/** What a file that passes its hash, columns and count may still show of a row that is lost, added or cut. */
async function rowDoubts(
  extract: Extract,
  settings: ReadSettings,
  reader: RecordReader,
  observed: Observed,
): Promise<Problem[]> {
  const { spec } = extract;
  const { header } = reader;
  const { counts, lastRecord } = observed;
  const cut = reader.endsInOpenValue() ? maybeCut(extract, observed) : [];
  if (counts.length > 0 || !header) return cut;
  const total = lastRecord ? await totalRow(lastRecord, spec, header, () => batchesOf(extract, settings)) : [];
  return [...recordsAbove(reader.wideTitles, spec, header), ...total, ...cut];
}

async function readRecords(
  content: Content,
  opening: Opening,
  extract: Extract,
  settings: ReadSettings,
): Promise<Records> {
  const { manifest, spec } = extract;
  const { limits } = settings;
  const format = formatOf(content, spec);
  const isNew = !extract.hasLoadedBefore;
  const digests = await startDigests(extract, opening, settings, format.isRendered);
  const isText = spec.columns.every(({ stored }) => stored !== "packed" && stored !== "binary");
  const utf8 =
    isNew && isText && !extract.waived?.includes("encoding") ? watchForUtf8(opening.encoding, opening.firstLine) : null;
  const onBytes = (bytes: Buffer): void => {
    digests.addToBody(bytes);
    utf8?.add(bytes);
  };

  const observed = statedBy(extract);
  const described = problemsWorthDescribing(extract, settings);
  const reader = await format.open(content, { extract, opening, limits, described, observed, onBytes });
  const header = !opening.fault && reader.problems.length === 0 ? reader.header : null;
  const summed = [...observed.totals.map(({ column }) => column), ...reader.summed];
  const totalOf = (column: string, header: Header) =>
    mendedTotal(() => createTotal(column, specUnder(header, spec), header), extract, header);
  const totals = new Map(header ? summed.map((column) => [column, totalOf(column, header)]) : []);
  // An export's date is that of its state, which no column need hold.
  const dates =
    header && isNew && manifest.line === null && dateColumnOf(spec)
      ? greatestDate(specUnder(header, spec), header)
      : null;
  const adders = [...totals.values(), ...(dates ? [dates] : [])];
  const mostRecords = isNew ? (manifest.count ?? Infinity) + MOST_SURPLUS : Infinity;
  let wanted = true;

  async function* read(): AsyncGenerator<RecordBatch> {
    try {
      for await (const piece of reader.pieces) {
        if (observed.records > mostRecords) return;
        if (!header || (!wanted && adders.length === 0)) continue;
        for (const batch of piece) {
          for (const adder of adders) adder.add(batch);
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
    if (observed.records > mostRecords)
      return { problems: [...reader.problems, farPastCount(observed.counts[0]!, observed.records)], cutShort: null };
    const actual = digests.stated?.hex();
    const intact = actual === undefined ? undefined : actual === statedHex(extract);
    if (observed.overlong) return overlongEnding(observed.overlong, intact);

    // A file that has loaded is proved by its bytes, whatever a corrected reader now renders from them.
    if (!isNew && format.isRendered) [observed.counts, observed.totals] = [[], []];
    // An admin's copy may keep the original's header and trailer, or lack them.
    if (extract.file.mend?.copy) [observed.counts, observed.totals, observed.noTrailer] = [[], [], null];
    for (const stated of observed.counts)
      if (isCountOf(observed, stated.count, extract)) stated.count = observed.records;
    const complete = !lacksRecords(observed);
    const hashProblems = [
      hashFormProblem(extract, settings),
      intact === false && (await hashMismatch(extract, opening, settings, { actual: actual!, complete })),
      ...withLabels(extract, observed.labels).problems,
      // In a file that is cut short, the last line is a stray one too, and nothing adds up.
      ...(observed.noTrailer ? [] : observed.strayLines),
      ...(complete && dates ? columnDisagreement(extract, dates.found()) : []),
      ...[...totals].flatMap(([name, total]) => total.check(observed.totals.filter(({ column }) => column === name))),
    ].filter((found) => !!found);
    const file = { intact, empty: content.head.length === 0, endsInLineBreak: reader.endsInLineBreak() };
    const faults = fileProblems(observed, reader, hashProblems);
    const doubts = isNew && faults.length === 0 ? await rowDoubts(extract, settings, reader, observed) : [];
    const garbled = utf8?.found();
    const problems = [...(garbled ? [codePageProblem(garbled, spec)] : []), ...faults, ...doubts];
    return { problems, cutShort: whyIncomplete(observed, file) };
  }

  const member = spec.member === undefined ? undefined : (content.innerName ?? undefined);
  async function finish(): Promise<Ending> {
    wanted = false;
    while (!(await batches.next()).done);
    if (digests.stated && observed.records <= mostRecords) await reader.skipRest();
    const { problems, cutShort } = await ending();
    return {
      records: observed.records,
      bodyDigest: digests.body.hex(),
      fileDigest: digests.file?.hex() ?? null,
      endsInLineBreak: reader.endsInLineBreak(),
      problems: problems.map((each) => inMember(member, each)),
      cutShort,
    };
  }

  let finished: Promise<Ending> | undefined;
  return {
    header: reader.header,
    member,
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

/** Why a file with no hash of its bytes may still be arriving, if it may. */
export async function whyUnfinished(extract: Extract, settings: ReadSettings): Promise<string | null> {
  const { file, spec } = extract;
  const { limits } = settings;
  const glance =
    statSync(file.path).size > GLANCE_BYTES &&
    (await withContent(openHead(file.path, limits, spec), async (content) => {
      if (content.whole) return null;
      const opening = await openingOf(content, extract, settings);
      const seen = await formatOf(content, spec).glance?.(content, { extract, opening, limits });
      return (content.fault() ?? opening.fault) ? null : seen;
    }));
  if (!glance) return (await survey(extract, settings)).cutShort;
  return whyIncomplete({ ...statedBy(extract), ...glance }, { intact: undefined, empty: false, endsInLineBreak: null });
}

/** Every check of the whole file, without its rows. */
export async function survey(extract: Extract, settings: ReadSettings): Promise<Ending & { header: Header | null }> {
  const records = await openRecords(extract, settings);
  return { ...(await records.finish()), header: records.header };
}
