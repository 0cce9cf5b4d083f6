// What the parts of a delivery must agree on, and the manifest that stands for all of them.
import type { Specs } from "../../spec/entity-spec.js";
import { feedName } from "../../values/feed.js";
import { problem, type Problem } from "../../values/problem.js";
import { slotInWords } from "../../values/slot.js";
import { number } from "../../values/words.js";
import { UTF8 } from "../bytes/encoding.js";
import type { Extract, ExtractFile, Manifest, ReadSettings } from "../extract.js";
import { findManifest, parseManifest } from "../manifest.js";
import { smallText } from "./checksum.js";
import { companionRole } from "./companions.js";
import { MOST_PARTS, statedParts, type FileSet } from "./sets.js";

/** `parts` are the set's data files, identified. */
export function partsProblems(set: FileSet<ExtractFile>, parts: Extract[]): Problem[] {
  const count = statedParts(set);
  if (Math.max(count ?? 0, parts.length) > MOST_PARTS)
    return [problem("limit", `A delivery may have ${number(MOST_PARTS)} parts at most. Ask for fewer, larger ones.`)];
  const last = count === undefined ? Infinity : set.data[0]!.part === 0 ? count - 1 : count;
  const headingOf = ({ manifest, spec }: Extract) =>
    `${feedName(manifest)}${spec.manifest?.date ? "" : ` for ${slotInWords(manifest)}`}`;
  const first = parts[0]!;

  return set.data.flatMap(({ file, part, parts: stated }, at) => {
    const invalid = (cause: string, message: string) =>
      problem("manifest-invalid", message, { file: file.name, cause });
    const before = set.data[at - 1];
    if (before && before.part === part) {
      const advice = "Have the right one sent again, or delete the other from the quarantine and retry.";
      return invalid(
        "a part came twice",
        `Part ${part} came twice: as ${before.file.name}, and as ${file.name}. ${advice}`,
      );
    }
    if (stated !== count)
      return invalid(
        "numbers of parts differ",
        `Its name says that there are ${stated} parts, and another's says ${count}. Have all of them sent again.`,
      );
    if (part! > last)
      return invalid(
        "a part too many",
        `It is part ${part}, but there are only ${count}. Have all of them sent again.`,
      );
    if (headingOf(parts[at]!) === headingOf(first)) return [];
    const message = `It is a part of ${headingOf(parts[at]!)}, and ${first.file.name} of ${headingOf(first)}. Have the right one sent again.`;
    return invalid("parts of two deliveries", message);
  });
}

/** Each part is held to its own count and hash. A marker that holds a manifest line gives the count of them all. */
export async function wholeManifest(
  set: FileSet<ExtractFile>,
  parts: Extract[],
  specs: Specs,
  { limits }: ReadSettings,
): Promise<Manifest> {
  const latest = parts.map(({ manifest }) => manifest).reduce((a, b) => (b.date > a.date ? b : a));
  const counts = parts.map(({ manifest }) => manifest.count);
  let count = counts.includes(null) ? null : counts.reduce((sum, each) => sum! + each!, 0);
  const markers = set.companions.filter(({ name }) => companionRole(name, specs)?.kind === "done");
  if (markers.length === 1) {
    const found = findManifest(Buffer.from(await smallText(markers[0]!, limits)), UTF8, () => false);
    const stated = found && parseManifest(found.fields, null).manifest;
    if (stated?.entity === latest.entity) count = stated.count ?? count;
  }
  return { ...latest, count, hash: null, line: null };
}
