// Every export is in scope in every template. Those that return markup escape what they are given.
import { visible } from "../values/visible.js";
import { number, plural } from "../values/words.js";
import { feedUrl, text, url } from "./markup.js";

export { chartOf } from "./chart.js";
export { slotInWords } from "../values/slot.js";
export { capital, countsInWords, datesInWords, keyInWords, number, plural } from "../values/words.js";
export { changesInWords } from "../operations/changes/words.js";

export { feedUrl, text, url };
export { prose } from "./prose.js";

/** A long name, which a narrow screen may break only between its parts. */
export function breakable(name: string): string {
  if (name.length <= 12) return text(name);
  const parts = text(name).split(/(?<=_)|(?=@)/);
  const markup = parts.join("<wbr>").replace(/\d{4}-\d\d-\d\d/g, '<span class="date">$&</span>');
  return `<span title="${text(name)}">${markup}</span>`;
}

/** The first few, and how many more there are. */
export function some(names: string[], most = 4): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${number(names.length - most)} more` : "");
}

/** As `spelt`, up to a length. The rest is folded away. */
export function speltUpTo(value: string, most: number): string {
  const characters = [...value];
  if (characters.length <= most) return spelt(value);
  const whole = `<details><summary>All ${number(characters.length)} characters</summary>${spelt(value)}</details>`;
  return `${spelt(characters.slice(0, most).join(""))}… ${whole}`;
}

/** A value from a file, with its hidden characters, and the spaces at its ends, picked out. */
export function spelt(value: string): string {
  const characters = [...value];
  const [first, last] = [
    characters.findIndex((each) => each !== " "),
    characters.findLastIndex((each) => each !== " "),
  ];
  const parts = characters.map((each, at) => {
    if (each === " " && (at < first || at > last)) return '<span class="hidden-character" title="space">·</span>';
    return visible(each) === each ? text(each) : `<span class="hidden-character">${text(each)}</span>`;
  });
  return parts.join("");
}

type Tone = "good" | "bad" | "warn" | "wait" | "quiet";

/** Each state has a sign of its own as well as a colour. */
const LOOKS: [Tone, sign: string, states: string[]][] = [
  ["good", "✓", ["loaded", "done", "ok", "agrees", "loaded again", "mended"]],
  ["bad", "✕", ["quarantined", "failed", "refused", "expired", "differs", "fault", "deleted", "ended in quarantine"]],
  [
    "warn",
    "!",
    [
      "late",
      "stale",
      "never-ready",
      "expiring",
      "unsent",
      "warning",
      "called off",
      "partly checked",
      "never sent",
      "incomplete",
      "awaited",
    ],
  ],
  ["warn", "↶", ["rewound"]],
  ["wait", "‖", ["held", "waiting", "not-ready", "preview"]],
  ["wait", "↓", ["arriving"]],
  ["wait", "›", ["running", "due", "queued"]],
  ["quiet", "–", ["skipped", "discarded", "superseded", "replaced", "dismissed", "over", "confirmed", "nothing to do"]],
  ["quiet", "=", ["duplicate"]],
];

function lookOf(state: string): [Tone, string] {
  const [tone = "quiet", sign = "○"] = LOOKS.find(([, , states]) => states.includes(state)) ?? [];
  return [tone, sign];
}

export function badge(state: string, label = state): string {
  const [tone, sign] = lookOf(state);
  return `<span class="badge ${tone}"><b aria-hidden="true">${sign}</b> ${text(label)}</span>`;
}

/** A cell of the grid. */
export function mark(state: string | null, about: string, { href = "", count = 0, detail = "" } = {}): string {
  if (state === null) return '<span class="mark"></span>';
  const [tone, sign] = lookOf(state);
  const label = text(`${about}: ${detail || `${count ? `${count} ` : ""}${state}`}`);
  const [tag, role] = href
    ? ["a", `href="${text(href)}"${tone === "good" ? ' tabindex="-1"' : ""}`]
    : ["span", 'role="img"'];
  return `<${tag} class="mark ${tone}" ${role} title="${label}">${sign}${count ? `<small>${count}</small>` : ""}</${tag}>`;
}

/** A cell of the wall of sources, which has thousands. */
export function dot(state: string | null): string {
  if (state === null) return "<b></b>";
  const [tone, sign] = lookOf(state);
  return tone === "good" ? "<i></i>" : `<b class="${tone}">${sign}</b>`;
}

/** A delivery, by its first file. */
export function fileLink({ id, name, files = 1 }: { id: number; name: string; files?: number }, look = ""): string {
  const more = files > 1 ? ` <span class="muted date">and ${plural(files - 1, "more file")}</span>` : "";
  return `<a ${look && `class="${look}" `}href="/files/${id}">${breakable(name)}</a>${more}`;
}

export function feedLink({ feed, claims }: { feed: string | null; claims?: string | null }): string {
  if (feed !== null) return `<a class="feed" href="${text(feedUrl(feed))}">${text(feed)}</a>`;
  return `<span class="muted">${text(claims ?? "no known feed")}</span>`;
}

export function bytes(size: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  if (power === 0) return plural(size, "byte");
  return `${Number((size / 1024 ** power).toPrecision(3))} ${"KMGT"[power - 1]}iB`;
}

/** A count in a table, where a zero should not catch the eye. */
export const figure = (count: number | null | undefined): string =>
  count ? number(count) : `<span class="muted">${count === 0 ? 0 : ""}</span>`;

export function dayOf(date: string): { weekday: string; day: number; month: string } {
  const [weekday, day, month] = new Date(date).toUTCString().split(/,? /);
  return { weekday: weekday!, day: Number(day), month: month! };
}
