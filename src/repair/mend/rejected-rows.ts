// A loaded file's rejected rows, mended apart. They join its good rows as a further part, and the rejected ones are left out.
import { findingsOf } from "../../control/findings.js";
import type { Heading } from "../../format/extract.js";
import { withReader } from "../../intake/home-target.js";
import { placeOfLine } from "../../values/part-lines.js";
import { number, plural } from "../../values/words.js";
import { rejectedLines } from "../../warehouse/lines.js";
import { loadOfFile } from "../../warehouse/loads.js";
import { partsOf } from "../../warehouse/parts.js";
import { readableCopy } from "./copies.js";
import { supersededRows, withKeysOf } from "./row-keys.js";
import { refused, type Drafted, type GivenFile, type Subject } from "./subject.js";

/** `storedAs` is its name in the delivery's folder. */
export async function draftRejectedRows(subject: Subject, heading: Heading, given: GivenFile, storedAs: string) {
  const { home, read, record, extract } = subject;
  const { rejected, parts } = await rejectsOf(subject);
  const asWhole = `If it is a corrected copy of the whole file, give it as that: gateway mend ${record.id} FILE --whole.`;
  if (!extract || rejected.size === 0) throw refused(`${record.name} has no rejected rows to mend. ${asWhole}`);
  const mended = await readableCopy(subject, given, { name: storedAs, heading, isRejects: true });
  const { records } = mended;
  // A stray quote makes one rejected record of several lines.
  const mayHaveSplit = findingsOf(home, record.id).groups.some(({ cause }) => cause === "stray quote");
  if (records > rejected.size && !(mayHaveSplit && records < record.counts!.received)) {
    const found = `${given.name} has ${plural(records, "record")}, and ${record.name} has only ${number(rejected.size)} rejected.`;
    throw refused(`${found} ${asWhole}`);
  }

  const hasKey = extract.spec.key.length > 0;
  const isEveryRow = records >= rejected.size || !hasKey;
  const lines = isEveryRow ? rejected : await withKeysOf(mended.extract, extract, rejected, read);
  const superseded = await supersededRows(subject, mended.extract, extract, rejected);
  const leftOut: Record<string, number[]> = superseded.length > 0 ? { [storedAs]: superseded } : {};
  for (const each of lines) {
    const { file = record.name, line } = placeOfLine(parts, each);
    (leftOut[file] ??= []).push(line);
  }
  const lacking = `${given.name} lacks ${number(rejected.size - records)} of the ${plural(rejected.size, "rejected row")}`;
  const ofTheRest = hasKey
    ? "Those whose keys it does not have stay rejected."
    : "With no key to tell which, those are given up.";
  const overruled = plural(superseded.length, "row");
  const draft: Drafted = {
    correction: { kind: "rejects", rows: storedAs, records, leftOut },
    entities: [heading.entity],
    files: [{ name: storedAs, path: given.path }],
    doubts: [
      ...(records < rejected.size ? [`${lacking}. ${ofTheRest}`] : []),
      ...(superseded.length > 0 ? [`A later row with the same key wins over ${overruled} of ${given.name}.`] : []),
    ],
  };
  return draft;
}

function rejectsOf({ home, record }: Subject) {
  return withReader(home, async (db) => {
    const load = db && (await loadOfFile(db, record.key));
    if (!load) throw refused(`The target has no load of ${record.name}. See: gateway status.`);
    const rejected = new Set<number>();
    for await (const lines of rejectedLines(db, load.id)) for (const line of lines) rejected.add(line);
    return { rejected, parts: await partsOf(db, load) };
  });
}
