// A corrected copy of a whole file, or of one of its parts.
import { findingsOf } from "../../control/findings.js";
import { openHead, withContent } from "../../format/bytes/content.js";
import { surveyDelivery } from "../../format/delivery/records.js";
import type { Extract, Heading } from "../../format/extract.js";
import { identifyCopy, manifestInCopy } from "../../format/mend/copy.js";
import { isOfMend } from "../../format/mend/log.js";
import { openFiles } from "../../format/opening/open-files.js";
import { openingHomeOf } from "../../intake/reading.js";
import { loadFolderOf } from "../../intake/work-folder.js";
import type { EntitySpec } from "../../spec/entity-spec.js";
import { feedName } from "../../values/feed.js";
import { isWaivable } from "../../values/problem.js";
import { datesInWords, listed, number, plural } from "../../values/words.js";
import { dataFilesIn, namedLike, refused, unreadable, type Drafted, type GivenFile, type Subject } from "./subject.js";

const MOST_LEFT_OUT = 10;

/** How a given file will be read, once it is kept. It is refused if it cannot be, or says that it is another file. */
export async function readableCopy(
  { specs, read, record }: Subject,
  given: GivenFile,
  { name, heading, isRejects }: { name: string; heading: Heading; isRejects: boolean },
): Promise<{ extract: Extract; records: number }> {
  const spec = specs.entities.get(heading.entity)!;
  const stated = await manifestInCopy({ name, path: given.path }, spec, read);
  const { entity = heading.entity, source = heading.source, date = heading.date } = stated ?? {};
  if (stated && (entity !== heading.entity || source !== heading.source || date !== heading.date)) {
    throw refused(
      `The manifest of ${given.name} is for ${feedName({ entity, source })} on ${date}, and file ${record.id} is for ` +
        `${feedName(heading)} on ${datesInWords(heading.from, heading.date)}. If it is the right copy, remove that line. ` +
        `If it is another delivery, load it as one.`,
    );
  }
  const mend = { copy: { path: given.path, heading, isRejects }, cells: [], leftOut: [] };
  const extract = await identifyCopy({ name, path: given.path, mend }, spec, read);
  const { problems, records } = await surveyDelivery(extract, read);
  const fault = problems.find((each) => !isWaivable(each));
  if (fault) throw unreadable(given, fault);
  return { extract, records };
}

/** `storedAs` is its name in the delivery's folder. */
export async function draftCopy(subject: Subject, heading: Heading, given: GivenFile, storedAs: string) {
  const original = originalOf(subject, given);
  const name = original?.file.name ?? subject.record.name;
  const opened = await openedCopy(subject, given, name);
  const { extract, records } = await readableCopy(subject, opened ?? given, { name, heading, isRejects: false });
  const isForAll = await holdsEveryShare(subject, extract.spec, opened ?? given);
  const files = [{ name: storedAs, path: given.path }, ...(opened ? [{ ...opened, name: `${storedAs}.opened` }] : [])];
  const draft: Drafted = {
    correction: { kind: "copy", file: name, copy: files.at(-1)!.name, records },
    entities: isForAll ? subject.shares.map(({ entity }) => entity ?? heading.entity) : [heading.entity],
    files,
    doubts: original ? await lostRows(subject, original, given, records) : [],
  };
  return draft;
}

/** A copy is in its original's form, so it may need decrypting or converting too. `name` is the original's. */
async function openedCopy({ home, specs }: Subject, given: GivenFile, name: string): Promise<GivenFile | null> {
  const { opened, failure } = await openFiles(
    { name, path: given.path },
    specs,
    openingHomeOf(home),
    loadFolderOf(home),
  );
  if (failure) throw unreadable(given, failure.problem);
  return opened.length > 0 ? { name: given.name, path: opened.at(-1)!.path } : null;
}

/** Of several parts, it is the one with the copy's name, or else the only one with problems. */
function originalOf(subject: Subject, given: GivenFile): Extract | undefined {
  const { home, record } = subject;
  const all = dataFilesIn(subject);
  const files = all.filter(({ file }) => !isOfMend(file));
  if (files.length <= 1) return files[0];
  if (files.length < all.length)
    throw refused(`Mended rows have joined file ${record.id}, and a copy of one part could double them. Use --set.`);
  const names = files.map(({ file }) => file.name);
  const atFault = new Set(findingsOf(home, record.id).problems.map(({ file }) => file));
  const named = namedLike(names, given.name);
  const [name, other] = named.length > 0 ? named : names.filter((each) => atFault.has(each));
  if (name !== undefined && other === undefined) return files[names.indexOf(name)];
  throw refused(`File ${record.id} has several parts. Give ${given.name} the name of its own: ${listed(names)}.`);
}

/** A copy may be just one entity's member of a zip, or its sheet saved as text. */
async function holdsEveryShare({ read }: Subject, spec: EntitySpec, { path }: GivenFile): Promise<boolean> {
  if ((spec.member ?? spec.sheet) === undefined) return true;
  return withContent(openHead(path, read.limits, spec), async ({ isZip, workbook }) =>
    spec.member === undefined ? workbook : isZip && !workbook,
  );
}

/** No count proves a copy. An admin may leave out a few bad rows, but more than those may be a cut or a filter. */
async function lostRows({ home, read, record }: Subject, original: Extract, given: GivenFile, records: number) {
  const expected = original.manifest.count ?? (await surveyDelivery(original, read)).records;
  const bad = findingsOf(home, record.id)
    .groups.filter(({ code, level }) => level !== "warn" && code !== "count-mismatch" && code !== "hash-mismatch")
    .reduce((sum, { count }) => sum + count, 0);
  if (records >= expected - Math.min(bad, MOST_LEFT_OUT)) return [];
  const has = original.manifest.count === null ? "has" : "should have";
  return [
    `${given.name} has ${plural(records, "record")}, and ${original.file.name} ${has} ${number(expected)}. ` +
      "It may be cut short, or have been saved with a filter on.",
  ];
}
