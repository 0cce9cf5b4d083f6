// The order of a feed that has several files a date. Pure.
import type { Position } from "../calendar/position.js";
import { includesDate } from "../values/date-range.js";
import { feedName } from "../values/feed.js";
import { problem, type Problem } from "../values/problem.js";
import { compareSlots, slotInWords, START_OF_DATE, type NumberRange, type Slot } from "../values/slot.js";
import type { Numbering } from "../warehouse/numbers.js";
import type { Delivery, LoadRequest } from "./delivery.js";

/** A number where the spec takes none, or none where it needs one. A file that has loaded keeps what it had. */
export function numberInvalid({ sequence, date, extract }: Delivery): Problem | null {
  const { spec, manifest, hasLoadedBefore } = extract;
  const invalid = (message: string) =>
    problem("manifest-invalid", message, { line: manifest.line, cause: "bad number" });
  if (spec.sequence === undefined && sequence !== null) {
    return invalid(
      `This file is number ${sequence} of its date, and ${spec.file} takes one file a date. ` +
        "If the sender sends several, add sequence: daily, running or any to the spec.",
    );
  }
  if (spec.sequence === undefined || sequence !== null || manifest.isByArrival || hasLoadedBefore) return null;
  return invalid(
    `This file has no number, and ${spec.file} says sequence: ${spec.sequence}. ` +
      `Have its manifest give one, as in ${date.replaceAll("-", "")}#1, or put {seq} in manifest.name.`,
  );
}

/** The number that a feed waits for on a date, or null where any later one will do. */
function nextNumber(sequence: string | undefined, { last, lastNumber, skipped }: Numbering, date: string) {
  let next: number;
  if (sequence === "daily") next = (last?.date === date ? (last.sequence ?? 0) : 0) + 1;
  else if (sequence === "running" && lastNumber !== null) next = lastNumber + 1;
  else return null;
  // Nobody knows the date of a running number that never came. A skip from before the last load is of an older run.
  const applies = (skip: NumberRange) => (sequence === "daily" ? skip.date === date : skip.date >= last!.date);
  for (const skip of skipped.filter(applies)) if (skip.first <= next && next <= skip.last) next = skip.last + 1;
  return next;
}

/** A running number that goes back on a later date. */
export function numberUnexpected(delivery: Delivery, { lastNumber }: Numbering): Problem | null {
  const { sequence, waived, extract } = delivery;
  if (extract.spec.sequence !== "running" || sequence === null || lastNumber === null) return null;
  if (sequence > lastNumber || (extract.manifest.isFull && sequence === START_OF_DATE)) return null;
  if (waived.includes("date-unexpected")) return null;
  return problem(
    "date-unexpected",
    `This file is number ${sequence}, and ${feedName(delivery)} has loaded up to number ${lastNumber}. ` +
      "If the sender has begun its numbers again, approve the file.",
    { line: extract.manifest.line, value: slotInWords(delivery) },
  );
}

/** An earlier number that the file must wait for. */
export function numberGap(request: LoadRequest, numbering: Numbering, position: Position): Problem | null {
  const { delivery, unfinished } = request;
  const { date, sequence, extract } = delivery;
  const feed = feedName(delivery);
  const at = { line: extract.manifest.line, value: slotInWords(delivery) };
  if (extract.spec.sequence === "daily" && unfinished && isOutstanding(unfinished, numbering, position)) {
    const earlier = `${unfinished.name}, for ${slotInWords(unfinished)}, has come and has not loaded`;
    return problem("date-gap", `${earlier}. This file loads by itself once that is loaded or discarded.`, at);
  }
  const next = nextNumber(extract.spec.sequence, numbering, date);
  if (next === null || sequence === null || sequence <= next) return null;
  const awaited = slotInWords({ date, sequence: next });
  return problem(
    "date-gap",
    `${feed} is waiting for number ${next}, ${awaited}. This file loads by itself after that one. ` +
      `If it will not come: gateway skip ${feed} ${awaited} --reason "…"`,
    { ...at, awaited, cause: "an earlier number has not been loaded" },
  );
}

function isOutstanding(file: Slot, { last, skipped }: Numbering, { skips }: Position): boolean {
  const isSkipped = skipped.some(
    ({ date, first, last }) => date === file.date && first <= file.sequence! && file.sequence! <= last,
  );
  return last !== null && compareSlots(file, last) > 0 && !isSkipped && !includesDate(skips, file.date);
}
