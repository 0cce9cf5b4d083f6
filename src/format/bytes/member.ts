// Finds the member of a zip that a spec names.
import type { Entry } from "yauzl";
import { problem } from "../../values/problem.js";
import { escapeRegExp } from "../../values/text.js";
import { excerpt } from "../text/fields.js";
import { Unreadable } from "../unreadable.js";
import { wildcardExpression } from "../wildcards.js";

/** The member to read, and the spec that names it, if one does. */
export interface Wanted {
  member?: string;
  file?: string;
}

/** A member may lie in any folder, unless the pattern starts with a slash. No wildcard passes over a slash. */
function memberMatcher(pattern: string): (path: string) => boolean {
  const path = pattern.normalize().replaceAll("\\", "/");
  const pieces = path.replace(/^\.?\//, "").split(/(\*+|\?)/);
  const source = pieces.map((piece, at) => (at % 2 === 0 ? escapeRegExp(piece) : piece === "?" ? "[^/]" : "[^/]*"));
  const start = /^\.?\//.test(path) ? String.raw`^(?:\./)?` : "(?:^|/)";
  const expression = wildcardExpression(`${start}${source.join("")}$`, path.split(/\*+/).length - 1);
  return (name) => expression.exec(name.normalize()) !== null;
}

/** Many programs write UTF-8 names and do not say so. */
const namesOf = ({ fileName, fileNameRaw }: Entry): string[] => [fileName, fileNameRaw.toString()];

export function memberEntry(files: Entry[], { member, file }: Wanted): Entry {
  const setting = file === undefined ? "--member" : `"member" in ${file}`;
  const fits = memberMatcher(member!);
  const found = files.filter((entry) => namesOf(entry).some(fits));
  if (found.length === 1) return found[0]!;
  const listed = (entries: Entry[]) => excerpt(entries.map(({ fileName }) => fileName).join(", "));
  const later = file === undefined ? "" : ' If only later files have it, give that spec their first date as "start".';
  const [cause, message] =
    found.length === 0
      ? [
          "missing member",
          `The zip file has no member ${member}. It holds ${listed(files) || "nothing"}. Ask for it again, or correct ${setting}.${later}`,
        ]
      : [
          "doubled member",
          `The zip file has ${found.length} members that fit ${member}: ${listed(found)}. Have it sent with one, or narrow ${setting}: a leading / means the top folder.`,
        ];
  throw new Unreadable(problem("manifest-missing", message, { value: member!, cause }));
}
