// A workbook keeps dates, times and durations as numbers. Only a cell's number format tells them apart.
import { type Part, decodeEntities, decodeEscapes, parseWhole } from "./xml.js";

export type NumberKind = "number" | "date" | "time" | "duration";

/** Ranges of the format ids that a workbook need not spell out. Those from 27 up are East Asian and Thai. */
const BUILT_IN: [first: number, last: number, NumberKind][] = [
  [14, 17, "date"],
  [18, 21, "time"],
  [22, 22, "date"],
  [27, 31, "date"],
  [32, 33, "time"],
  [34, 36, "date"],
  [45, 45, "time"],
  [46, 46, "duration"],
  [47, 47, "time"],
  [50, 58, "date"],
  [71, 74, "date"],
  [75, 76, "time"],
  [77, 77, "date"],
  [78, 78, "time"],
  [79, 79, "duration"],
  [80, 80, "time"],
  [81, 81, "date"],
];

/** Excel allows 255 characters. */
const MOST_CODE_CHARACTERS = 1024;
/** Quoted and escaped text, padding, and whatever is in brackets but elapsed time: a colour, a locale, a condition. */
const LITERALS = /"[^"]*"|[\\_*].|\[(?!(?:h+|m+|s+)\])[^\]]*\]/g;

function kindOfSection(section: string): NumberKind {
  const letters = section
    .replace(/([smhd]\]?)[.,]0+/g, "$1")
    .replace(/am\/pm|a\/p|\b[ap]m\b/g, "h")
    .replace(/a{3,}/g, "d");
  // Besides the usual letters, e, g, r and b are years of an era, n is a weekday, and ISO formats have a bare T and Z.
  if (/(?![ymdhsegrbntz])[a-z0#?%]/.test(letters) || !/[ymdhse]/.test(letters)) return "number";
  if (letters.includes("[")) return "duration";
  return /[hs]/.test(letters) && !/[ydegrb]|mmm/.test(letters) ? "time" : "date";
}

function kindOfCode(code: string): NumberKind {
  const sections = code.slice(0, MOST_CODE_CHARACTERS).toLowerCase().replace(LITERALS, " ").split(";");
  return sections.map(kindOfSection).find((kind) => kind !== "number") ?? "number";
}

/** What a number means under each of the workbook's cell styles. */
export async function readNumberKinds(styles: Part | undefined): Promise<NumberKind[]> {
  if (!styles) return [];
  const spelt = new Map<number, NumberKind>();
  const namedStyles: number[] = [];
  const cellStyles: number[] = [];
  let list = "";
  await parseWhole(styles, {
    open(name, attributes) {
      if (["numFmts", "cellStyleXfs", "cellXfs"].includes(name)) list = name;
      if (name !== "numFmt" && name !== "xf") return;
      const { numFmtId, formatCode, xfId } = attributes();
      const id = numFmtId ? Number(numFmtId) : (Number(xfId) > 0 && namedStyles[Number(xfId)]) || 0;
      if (list === "numFmts" && formatCode) spelt.set(id, kindOfCode(decodeEscapes(decodeEntities(formatCode))));
      else if (list === "cellStyleXfs") namedStyles.push(id);
      else if (list === "cellXfs") cellStyles.push(id);
    },
    close(name) {
      if (name === list) list = "";
    },
  });
  return cellStyles.map(
    (id) => spelt.get(id) ?? BUILT_IN.find(([first, last]) => id >= first && id <= last)?.[2] ?? "number",
  );
}
