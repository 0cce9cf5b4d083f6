// Matches with RE2, whose time is linear in a value's length. It has no look-around and no back-references.
import { createRequire } from "node:module";
import type { PatternNode } from "./syntax.js";

const ANCHORS: Record<string, string> = { "^": "\\A", $: "\\z", "\\b": "\\b", "\\B": "\\B" };
const MOST_REPEATS = 1000;

class Unsupported extends Error {}

/** Every character, in stretches that have no gaps. Surrogates are none, since values come from UTF-8. */
function allCharacters(): string[] {
  return [
    [0, 0xd800],
    [0xe000, 0x110000],
  ].map(([from, to]) => {
    let text = "";
    for (let start = from!; start < to!; start += 0x800)
      text += String.fromCodePoint(...Array.from({ length: 0x800 }, (_, i) => start + i));
    return text;
  });
}

/** RE2 has other ideas of `.`, `\s` and `\p{…}`. So JavaScript is asked which characters are meant, and RE2 gets their ranges. */
function classWriter(): (source: string) => string {
  const stretches = allCharacters();
  const written = new Map<string, string>();
  const escaped = (character: string) => `\\x{${character.codePointAt(0)!.toString(16)}}`;
  return (source) => {
    if (!written.has(source)) {
      const runs = stretches.flatMap((stretch) => stretch.match(new RegExp(`(?:${source}){1,4096}`, "gu")) ?? []);
      const ranges = runs.map((run) => `${escaped(run)}-${escaped([...run.slice(-2)].at(-1)!)}`);
      written.set(source, `[${ranges.join("") || "^\\x{0}-\\x{10ffff}"}]`);
    }
    return written.get(source)!;
  };
}

function translated(node: PatternNode, classOf: (source: string) => string): string {
  const inner = (child: PatternNode) => translated(child, classOf);
  if (node.kind === "character") return classOf(node.source);
  if (node.kind === "anchor" && node.source in ANCHORS) return ANCHORS[node.source]!;
  if (node.kind === "sequence") return node.items.map(inner).join("");
  if (node.kind === "choice") return `(?:${node.options.map(inner).join("|")})`;
  if (node.kind === "capture") return inner(node.body);
  if (node.kind !== "repeat" || node.min > MOST_REPEATS) throw new Unsupported();
  return `(?:${inner(node.body)}){${node.min},${node.max === Infinity ? "" : node.max}}`;
}

/** Null for a pattern that RE2 cannot take. */
export function linearMatcher(root: PatternNode): ((text: string) => boolean) | null {
  // Loaded only now, since most homes never need it.
  const { RE2JS, RE2JSException }: typeof import("re2js") = createRequire(import.meta.url)("re2js");
  try {
    const compiled = RE2JS.compile(translated(root, classWriter()));
    return (text) => compiled.matches(text);
  } catch (error) {
    if (error instanceof Unsupported || error instanceof RE2JSException) return null;
    throw error;
  }
}
