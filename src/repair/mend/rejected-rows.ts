// A loaded file's rejected rows, mended apart. They join its good rows as a further part, and the rejected ones are left out.
import { findingsOf } from "../../control/findings.js";
import { openDelivery } from "../../format/delivery/records.js";
import type { Extract, Heading, ReadSettings } from "../../format/extract.js";
import { fieldText } from "../../format/text/fields.js";
import { withReader } from "../../intake/home-target.js";
import { keyColumns } from "../../spec/entity-spec.js";
import { placeOfLine } from "../../values/part-lines.js";
import { number, plural } from "../../values/words.js";
import { rejectedLines } from "../../warehouse/lines.js";
import { loadOfFile } from "../../warehouse/loads.js";
import { partsOf } from "../../warehouse/parts.js";
import { readableCopy } from "./copies.js";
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
  const leftOut: Record<string, number[]> = {};
  for (const each of lines) {
    const { file = record.name, line } = placeOfLine(parts, each);
    (leftOut[file] ??= []).push(line);
  }
  const lacking = `${given.name} lacks ${number(rejected.size - records)} of the ${plural(rejected.size, "rejected row")}`;
  const draft: Drafted = {
    correction: { kind: "rejects", rows: storedAs, records, leftOut },
    entities: [heading.entity],
    files: [{ name: storedAs, path: given.path }],
    doubts:
      records >= rejected.size
        ? []
        : [hasKey ? `${lacking}. Those stay rejected.` : `${lacking}. With no key to tell which, those are given up.`],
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

/** The rejected lines whose keys a mended row has. In a snapshot, leaving out any other would delete its key. */
async function withKeysOf(mended: Extract, whole: Extract, rejected: Set<number>, read: ReadSettings) {
  const keys = new Set((await keysIn(mended, read, () => true)).values());
  const ofRejected = await keysIn(whole, read, (line) => rejected.has(line));
  return [...ofRejected].flatMap(([line, key]) => (keys.has(key) ? line : []));
}

/** As the file spells them, by line. */
async function keysIn(extract: Extract, read: ReadSettings, isWanted: (line: number) => boolean) {
  const { spec } = extract;
  const keys = new Map<number, string>();
  const records = await openDelivery(extract, read);
  try {
    const fields = keyColumns(spec).map((column) => records.header?.fieldOf[spec.columns.indexOf(column)] ?? -1);
    for await (const batch of records.batches) {
      for (const [record, line] of batch.lines.entries())
        if (isWanted(line)) keys.set(line, JSON.stringify(fields.map((field) => fieldText(batch, record, field))));
    }
  } finally {
    await records.close();
  }
  return keys;
}
