// The daily summary's lines about files that loaded although they were unusual. They quote no value.
import { causesOf } from "../../control/findings.js";
import { unusualFilesSince } from "../../control/unusual-files.js";
import type { Home } from "../../home/home.js";
import { feedName } from "../../values/feed.js";
import { slotInWords } from "../../values/slot.js";
import { plural } from "../../values/words.js";

const MOST_LISTED = 20;

export function unusualSummary(home: Home, since: string): string[] {
  const files = unusualFilesSince(home, since);
  if (files.length === 0) return [];
  const lines = files.slice(0, MOST_LISTED).map((file) => {
    const causes = causesOf(home, file.id)
      .filter(({ code }) => code === "unusual")
      .map(({ column, cause }) => (column ? `${column}: ${cause}` : cause));
    const feed = feedName({ entity: file.entity!, source: file.source });
    return `  ${feed}, ${slotInWords(file)} (${causes.join("; ")}). See: gateway show ${file.id}`;
  });
  const more = files.length - lines.length;
  return [
    "These files loaded, but are unusual:",
    ...lines,
    ...(more > 0 ? [`  And ${plural(more, "more file")}.`] : []),
  ];
}
