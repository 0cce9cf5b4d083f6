// What a spec says of how its files are named, numbered and proved.
import { groupBy } from "../../values/group-by.js";
import { joinedHashes, type Hashes } from "../key.js";
import type { Survey } from "../survey.js";
import type { Line } from "../yaml-text.js";
import type { Naming } from "./naming.js";
import { sequenceLine, type Numbered } from "./numbers.js";

const hasParts = ({ pattern }: Naming) => pattern.includes("{part}");

/** A manifest line needs no name, unless that is what tells which files belong together. */
export function usesName({ files, naming }: Survey): boolean {
  const { manifest, header } = files.at(-1)!;
  const isSet = hasParts(naming) || naming.checksum !== undefined || naming.done !== undefined;
  return naming.isDated ? !manifest || isSet : isSet && (!!manifest || !!header[0]?.includes("{date"));
}

export function sequenceLines(found: Survey): Line[] {
  const stated = found.files.flatMap(({ manifest }) => (manifest?.sequence == null ? [] : (manifest as Numbered)));
  if (stated.length > 0) return [sequenceLine(stated)];
  return usesName(found) && found.naming.sequence ? [found.naming.sequence] : [];
}

/** `isCounted` where a file shows by itself that it is whole. */
export function nameLines(found: Survey, isCounted: boolean): Line[] {
  if (!usesName(found)) return [];
  const { pattern, checksum, done, note } = found.naming;
  const isOpen = hasParts(found.naming) && !pattern.includes("{parts}") && done === undefined;
  const wait = isOpen
    ? "nothing says which part is the last, so they load once none has come for `stall`; ask for a marker, and name it in done"
    : !isCounted && !checksum && !done && "nothing gives a count, so a dropped file waits for `stall` before it loads";
  return [
    { name: "name", value: pattern, note: [wait, note].filter(Boolean).join("; ") },
    { name: "checksum", value: checksum, note: "each file waits for this one, and must match it" },
    { name: "done", value: done, note: "nothing loads until this one has come" },
  ];
}

/** For samples with no date anywhere. The day of arrival is a guess that only an admin can make. */
export function arrivalRemarks({ pattern, checksum, done }: Naming): string[] {
  const settings = Object.entries({ name: pattern, checksum, done }).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}: ${JSON.stringify(value)}`,
  );
  return [
    "Or, to date each file by the day that it arrives, add this line, and `sequence: any` if a day may bring several:",
    `  manifest: { ${settings.join(", ")}, date: arrival }`,
  ];
}

/** A key must hold across the parts of a delivery, so those are one sample. */
export function hashesByDelivery({ files, naming }: Survey): Hashes[] {
  if (!hasParts(naming)) return files.map(({ hashes }) => hashes);
  const deliveries = groupBy(files, ({ date, sequence }) => `${date} ${sequence}`);
  return [...deliveries.values()].map((parts) => joinedHashes(parts.map(({ hashes }) => hashes)));
}
