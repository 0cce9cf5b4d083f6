// Writes a spec's lines, tidily, so that each value reads back as it is.
import { visible } from "../values/visible.js";

export interface Line {
  name: string;
  value?: unknown;
  note?: string;
  children?: Line[];
}

const PLAIN = /^[\p{L}_][\p{L}\p{M}\p{N}_ ./()-]*(?<! )$/u;
const SPECIAL = /^(null|true|false|yes|no|on|off)$/i;
const LONGEST_ALIGNED = 70;

/** A line with neither a value nor children is left out. */
export function yamlLines(lines: Line[], indent = ""): string[] {
  const shown = lines.filter(({ value, children }) => value !== undefined || children);
  const texts = shown.map(({ name, value, children }) => `${indent}${flow(name)}:${children ? "" : ` ${flow(value)}`}`);
  const noted = texts.filter((text, index) => shown[index]!.note && text.length <= LONGEST_ALIGNED);
  const column = Math.max(0, ...noted.map((text) => text.length));
  return shown.flatMap(({ note, children = [] }, index) => [
    note ? `${texts[index]!.padEnd(column)}  ${comment(note)}` : texts[index]!,
    ...yamlLines(children, `${indent}  `),
  ]);
}

export function comment(text: string): string {
  return `# ${visible(text).replaceAll("\uFFFD", "?")}`;
}

function flow(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(flow).join(", ")}]`;
  if (value === "\\") return "'\\'";
  if (typeof value === "string") return PLAIN.test(value) && !SPECIAL.test(value) ? value : doubleQuoted(value);
  if (value === null || typeof value !== "object") return String(value);
  const pairs = (value instanceof Map ? [...value] : Object.entries(value)).filter(([, entry]) => entry !== undefined);
  return `{ ${pairs.map(([name, entry]) => `${flow(name)}: ${flow(entry)}`).join(", ")} }`;
}

/** An escape keeps `${NAME}` in a file from reading the environment. */
function doubleQuoted(text: string): string {
  const escape = (character: string) => `\\U${character.codePointAt(0)!.toString(16).padStart(8, "0")}`;
  return JSON.stringify(text).replace(/\$(?=\{)|(?! )[\p{Cc}\p{Cf}\p{Z}\uFFFD]/gu, escape);
}
