// A zip of several files has a spec for each.
import { basename, posix } from "node:path";
import { withContent, openContent } from "../format/bytes/content.js";
import { DEFAULT_LIMITS } from "../spec/limits.js";
import { UsageError } from "../values/errors.js";
import { visible } from "../values/visible.js";
import { entityFromName } from "./file-name.js";

const MOST_LISTED = 40;

export const shellWord = (text: string): string =>
  /^[\w./:@+-]+$/.test(text) ? text : `'${visible(text).replaceAll("'", String.raw`'\''`)}'`;

export const entityOfMember = (member: string): string => entityFromName(posix.basename(member));

/** A date in a member's name changes with each file, and so may the folder that holds it. */
function patternOf(member: string, all: string[]): string {
  const wild = (name: string) => name.replace(/\d{4}([-_.]?\d\d){2,}/g, "*");
  const isOnly = (spell: (name: string) => string) =>
    all.filter((other) => spell(other) === spell(member)).length === 1;
  const spellings = [(name: string) => wild(posix.basename(name)), posix.basename, (name: string) => `/${name}`];
  return (spellings.find(isOnly) ?? spellings.at(-1)!)(member);
}

/** Throws, with a command for each member, where a zip has several. */
export async function checkOneMember(path: string): Promise<void> {
  const members = await withContent(openContent(path, DEFAULT_LIMITS), async (content) => content.members);
  if (members.length < 2) return;
  const commands = members.slice(0, MOST_LISTED).map((member) => {
    const pattern = patternOf(member, members);
    const file = `spec/${entityOfMember(pattern).toLowerCase()}.yaml`;
    return `  gateway spec infer ${shellWord(path)} --member ${shellWord(pattern)} > ${file}`;
  });
  const more = members.length > MOST_LISTED ? [`  and so on for ${members.length - MOST_LISTED} more`] : [];
  const finding = `${basename(path)} holds ${members.length} files. Each one that you want needs a spec of its own:`;
  throw new UsageError([finding, ...commands, ...more].join("\n"));
}
