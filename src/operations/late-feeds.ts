// What is said of a late feed, in its alert and by `status`.
import type { NewAlert } from "../control/alerts.js";
import { todayIn } from "../home/clock.js";
import type { Home } from "../home/home.js";
import { pendingRewoundFiles } from "../repair/decide.js";
import { compareSlots, slotInWords, type Slot } from "../values/slot.js";
import { datesInWords } from "../values/words.js";
import { waitInWords } from "./awaited.js";
import type { Standing } from "./standing.js";

/** The cause is the first date that is owed, so a feed alerts once for as long as it stands still. */
export function lateAlerts(home: Home, feeds: Standing[]): NewAlert[] {
  const late = feeds.filter((feed) => feed.late);
  const rewound =
    late.length > 0 ? pendingRewoundFiles(home).toSorted((a, b) => compareSlots(a as Slot, b as Slot)) : [];
  return late.map((standing): NewAlert => {
    const { feed, entity, source, next } = standing;
    const { date } = standing.owed!;
    const file = rewound.find(
      (each) => each.entity === entity && each.source === source && (next ? each.date === next : each.date! >= date),
    );
    const skip = (dates: string) => `gateway skip ${feed} ${dates} --reason "…"`;
    const awaited = standing.awaited.find((each) => next === null || (each.date ?? next) <= next);
    const advice = awaited
      ? `It ${waitInWords(awaited)}`
      : file
        ? `${next ? "It" : `Its file for ${slotInWords(file)}`} was rewound. To load it again: gateway retry ${file.id}`
        : next
          ? `If it will not come: ${skip(next)}`
          : `If there was nothing to send: ${skip(datesInWords(date, todayIn(home)))}`;
    const text = `${next ? `its file for ${next} has not loaded.` : silenceOf(standing)} ${advice}`;
    return { kind: "late", subject: feed, cause: `${feed} ${date}`, text: `${feed} is late: ${text}` };
  });
}

function silenceOf({ position: { last }, owed }: Standing): string {
  const by = `${owed!.by.date} ${owed!.by.time}`;
  return last ? `its last file is for ${last}, and the next was due by ${by}.` : `its first file was due by ${by}.`;
}
