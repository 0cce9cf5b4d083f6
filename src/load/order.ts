// Whether a delivery is the next that its feed may load. Pure.
import { isOnCalendar, nextDate, previousDate, type Calendar } from "../calendar/calendar.js";
import { isAfterEnd, nextAwaited, nextExpected, type Position } from "../calendar/position.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { addDays } from "../values/dates.js";
import { feedName, type Feed } from "../values/feed.js";
import { BEFORE_START, problem, type Problem } from "../values/problem.js";
import { compareSlots, isSameSlot, slotInWords, type Slot } from "../values/slot.js";
import { datesInWords } from "../values/words.js";
import type { Delivery, LoadRequest } from "./delivery.js";

const datesOf = ({ from, date, sequence }: Delivery) => slotInWords({ date: datesInWords(from, date), sequence });

/** Where the delivery states its dates. */
const placeOf = (delivery: Delivery) => ({ line: delivery.extract.manifest.line, value: datesOf(delivery) });

function datePassed(delivery: Delivery, last: Slot): Problem {
  const { spec, parts } = delivery.extract;
  const isSame = isSameSlot(delivery, last);
  const where = isSame
    ? `has loaded a different file for ${slotInWords(last)}`
    : `has loaded up to ${slotInWords(last)}`;
  const advice = parts
    ? 'If a part is late or corrected, "gateway replace" loads it with the others.'
    : spec.sequence
      ? `If it is late or a correction, load it with "gateway replace". The date's other files stay.`
      : isSame
        ? 'If it is a correction, load it with "gateway replace".'
        : 'If it is late or a correction, load it with "gateway replace". Add --all to load all such files.';
  const several =
    isSame && !spec.sequence && !parts
      ? ` If the sender sends several files a date, add "sequence" to ${spec.file} instead, and retry.`
      : "";
  const message = `This file is for ${datesOf(delivery)}, and ${feedName(delivery)} ${where}. ${advice}${several}`;
  return problem("date-passed", message, placeOf(delivery));
}

/** A date that quarantines the file, unless it turns out to be a resend. `lastLoad` is its feed's. */
export function dateProblem({ delivery, today }: LoadRequest, lastLoad: Slot | null): Problem | null {
  const { spec } = delivery.extract;
  const feed = feedName(delivery);
  const at = placeOf(delivery);
  const last = lastLoad?.date ?? null;
  if (lastLoad && compareSlots(delivery, lastLoad) <= 0) return datePassed(delivery, lastLoad);
  if (last !== null && delivery.from <= last && last < delivery.date && spec.key.length === 0) {
    const why = `${spec.entity} has no key, so the rows of those dates would load twice`;
    return problem(
      "date-overlap",
      `This file covers ${datesOf(delivery)}, and ${feed} has loaded up to ${last}. ${why}. Ask for a file from ${addDays(last, 1)}.`,
      at,
    );
  }
  return dateUnexpected(delivery, today);
}

/** A date that the feed never expects, wherever it stands. */
export function dateUnexpected(delivery: Delivery, today: IsoDate): Problem | null {
  const why = whyUnexpected(delivery, today);
  if (why === null || delivery.waived.includes("date-unexpected")) return null;
  const { start = delivery.date } = delivery.extract.spec;
  const at = { ...placeOf(delivery), ...(delivery.date < start && { cause: BEFORE_START }) };
  return problem("date-unexpected", `${delivery.date} is ${why}. If the date is right, approve the file.`, at);
}

function whyUnexpected({ date, extract: { spec, hasLoadedBefore } }: Delivery, today: IsoDate): string | null {
  const { calendar, start, end } = spec;
  if (date > addDays(today, 1)) return `in the future: today is ${today}`;
  if (start !== undefined && date < start) return `before the spec's start, ${start}`;
  if (isAfterEnd(spec, date) && !hasLoadedBefore) return `after the spec's end, ${end}`;
  if (isOnCalendar(calendar, date)) return null;
  return `not on the ${calendar.name} calendar, which goes from ${previousDate(calendar, date)} to ${nextDate(calendar, date)}`;
}

/** An earlier date that the file must wait for. */
export function dateGap({ delivery, earlierFile }: LoadRequest, position: Position): Problem | null {
  const { spec } = delivery.extract;
  const feed = feedName(delivery);
  const at = placeOf(delivery);
  // Any later date will do for `any`, but a range says which days it covers, so it can leave some out.
  const isRange = delivery.from < delivery.date && position.last !== null;
  const calendar: Calendar =
    spec.calendar.days === "any" && isRange ? { ...spec.calendar, days: "daily" } : spec.calendar;
  const expected = nextAwaited({ ...spec, calendar }, position);
  if (expected !== null && expected < delivery.from) {
    const skip = `gateway skip ${feed} ${expected} --reason "…"`;
    return problem(
      "date-gap",
      `${feed} is waiting for ${expected}. This file loads by itself after that one. If it will not come: ${skip}`,
      { ...at, awaited: expected },
    );
  }
  const isFirst = position.last === null && spec.start === undefined;
  if (!isFirst || !earlierFile || isSkipped(position, earlierFile.date)) return null;
  const earlier = `${earlierFile.name}, for ${slotInWords(earlierFile)}, is still arriving or is quarantined`;
  return problem(
    "date-gap",
    `This would be the first file of ${feed}, but ${earlier}. This one loads by itself once that is loaded or discarded.`,
    at,
  );
}

const isSkipped = ({ skips }: Position, date: IsoDate) => skips.some(({ from, to }) => from <= date && date <= to);

/** The parent's sources that a file sees, in order of precedence: its own if the parent has it, else all. */
export function sourcesSeen(parent: EntitySpec, source: string | null): string[] | null {
  return source !== null && parent.sources?.includes(source) ? [source] : parent.sources;
}

/** A feed of the parent that has not come as far as the file. */
export function parentBehind(
  delivery: Pick<Delivery, "source" | "date">,
  parent: EntitySpec,
  positions: (Feed & Position)[],
): Problem | null {
  const { calendar, start, end } = parent;
  // A parent that has ended need only have come to its end.
  const date = isAfterEnd(parent, delivery.date) ? end! : delivery.date;
  for (const source of sourcesSeen(parent, delivery.source) ?? [null]) {
    const position = positions.find((feed) => feed.source === source) ?? { last: null, skips: [] };
    const needed = isOnCalendar(calendar, date) ? date : previousDate(calendar, date);
    const expected = nextExpected(calendar, start, position);
    const hasCome = expected === null ? position.last !== null : expected > needed;
    if (hasCome || (position.last === null && isSkipped(position, needed))) continue;
    const feed = feedName({ entity: parent.entity, source });
    const wait = expected === null ? "has not loaded yet" : `is waiting for ${expected}`;
    return problem(
      "parent-behind",
      `This file looks up ${feed}, which ${wait}. It loads by itself once ${feed} has caught up.`,
      { value: feed },
    );
  }
  return null;
}
