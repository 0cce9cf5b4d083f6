// What is said of a late feed, in its alert and by `status`.
import type { NewAlert } from "../control/alerts.js";
import { todayIn } from "../home/clock.js";
import type { Home } from "../home/home.js";
import { stillWanted } from "../repair/decide.js";
import { datesInWords } from "../values/words.js";
import type { Standing } from "./standing.js";

/** The cause is the first date that is owed, so a feed alerts once for as long as it stands still. */
export function lateAlerts(home: Home, feeds: Standing[]): NewAlert[] {
  const late = feeds.filter((feed) => feed.late);
  const rewound = late.length > 0 ? stillWanted(home).toSorted((a, b) => a.date!.localeCompare(b.date!)) : [];
  return late.map((standing): NewAlert => {
    const { feed, entity, source, next } = standing;
    const { date } = standing.owed!;
    const file = rewound.find(
      (each) => each.entity === entity && each.source === source && (next ? each.date === next : each.date! >= date),
    );
    const skip = (dates: string) => `gateway skip ${feed} ${dates} --reason "…"`;
    const text = next
      ? `its file for ${next} has not loaded. ` +
        (file ? `It was rewound. To load it again: gateway retry ${file.id}` : `If it will not come: ${skip(next)}`)
      : `${silenceOf(standing)} ` +
        (file
          ? `Its file for ${file.date} was rewound. To load it again: gateway retry ${file.id}`
          : `If there was nothing to send: ${skip(datesInWords(date, todayIn(home)))}`);
    return { kind: "late", subject: feed, cause: `${feed} ${date}`, text: `${feed} is late: ${text}` };
  });
}

function silenceOf({ position: { last }, owed }: Standing): string {
  const by = `${owed!.by.date} ${owed!.by.time}`;
  return last ? `its last file is for ${last}, and the next was due by ${by}.` : `its first file was due by ${by}.`;
}
