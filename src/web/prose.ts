// Messages are written for a terminal. On the page, a command that has a button becomes a link to it.
import { feedUrl, text, url } from "./markup.js";

type Link = [href: string, label: string];

const NAME = String.raw`[\p{L}\p{N}_.@-]*[\p{L}\p{N}_]`;
const DATE = String.raw`\d{4}-\d\d-\d\d`;
const SLOT = String.raw`${DATE}(?:#\d+)?`;

const COMMANDS: [pattern: string, link: (...words: string[]) => Link][] = [
  [String.raw`show (\d+)`, (id) => [`/files/${id}`, `file ${id}`]],
  [String.raw`(retry|approve|replace|discard) (\d+)`, (verb, id) => [`/files/${id}#mend`, `${verb} file ${id}`]],
  [`rebuild (?!ENTITY\\b)(${NAME})`, (entity) => [`${feedUrl(entity)}#repairs`, `rebuild ${entity}`]],
  [`reconcile (${NAME})`, (entity) => [`${feedUrl(entity)}#reconciliation`, `reconcile ${entity}`]],
  [`skip (${NAME}) (${SLOT}) --reason "…"`, (feed, date) => [`${feedUrl(feed)}#repairs`, `skip ${date}`]],
  [`jobs log (${NAME})`, (job) => [url("/runs", { job }), `the runs of ${job}`]],
  [
    `jobs run (${NAME}) --date (${DATE})(?: --from ${DATE} --to ${DATE})?(?: --restart)?`,
    (job, date) => [url("/runs", { job, date }), `the run for ${date}`],
  ],
  [`rewind (${NAME}) (${SLOT})`, (feed, date) => [`${feedUrl(feed)}#repairs`, `a rewind to ${date}`]],
  ["status", () => ["/", "The overview"]],
  ["files(?! -)", () => ["/loads", "Loads"]],
];

const COMMAND = `gateway (?:${COMMANDS.map(([pattern]) => pattern).join("|")})`;
// Anything else in quotes is somebody's value, and is matched only so that it stays as it is.
const PARTS = new RegExp(`"${COMMAND}"|${COMMAND}|"[^"\\n]*"|\`[^\`\\n]+\``, "gu");

function marked(part: string): string {
  if (part.startsWith("`")) return `<code>${text(part.slice(1, -1))}</code>`;
  for (const [pattern, link] of COMMANDS) {
    const [found, , ...words] = new RegExp(`^("?)gateway ${pattern}\\1$`, "u").exec(part) ?? [];
    if (!found) continue;
    const [href, label] = link(...words);
    return `<a href="${text(href)}">${text(label)}</a>`;
  }
  return text(part);
}

/** A message as markup, with its line breaks, its `code` and its links. */
export function prose(message: string): string {
  const lineOf = (line: string) => {
    let [markup, end] = ["", 0];
    for (const { 0: part, index } of line.matchAll(PARTS)) {
      markup += text(line.slice(end, index)) + marked(part);
      end = index + part.length;
    }
    return markup + text(line.slice(end));
  };
  return message
    .replace(/\b([Rr]un):? (?="?gateway (?:retry|approve|replace|discard) \d)/g, "")
    .split(/\r?\n/)
    .map(lineOf)
    .join("<br>");
}
