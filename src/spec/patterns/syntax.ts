// The structure of a regular expression that JavaScript has accepted under the `u` flag, so nothing here checks it.

export type PatternNode =
  /** `source` matches one character. */
  | { kind: "character"; source: string }
  /** `^`, `$`, `\b` or `\B`. */
  | { kind: "anchor"; source: string }
  | { kind: "sequence"; items: PatternNode[] }
  | { kind: "choice"; options: PatternNode[] }
  | { kind: "capture"; index: number; body: PatternNode }
  | Repeat
  | { kind: "look"; behind: boolean; negated: boolean; body: PatternNode }
  /** `group` is a number or a name. `flagged` puts an expression under the flags that are in force here. */
  | { kind: "reference"; group: string; flagged: (source: string) => string };

export interface Repeat {
  kind: "repeat";
  body: PatternNode;
  min: number;
  max: number;
  lazy: boolean;
  /** The numbers of the groups inside it. */
  captures: number[];
}

export interface Syntax {
  root: PatternNode;
  /** Each group's name or, where it has none, the empty text. The first is group 1. */
  names: string[];
}

const OPENING = /\((?:\?(<?[=!]|<[^>]+>|[a-z-]*:))?/y;
const ANCHOR = /[$^]|\\[bB]/y;
const REFERENCE = /\\(?:([1-9]\d*)|k<([^>]+)>)/y;
const CHARACTER =
  /\[(?:\\.|[^\\\]])*\]|\\(?:[pPu]\{[^}]*\}|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u\w{4}|x\w\w|c\w|.)|./suy;
const QUANTIFIER = /(?:([*+?])|\{(\d+)(,?)(\d*)\})(\??)/y;

export function parsePattern(source: string): Syntax {
  const names: string[] = [];
  let at = 0;

  function take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = at;
    const found = token.exec(source);
    if (found) at = token.lastIndex;
    return found;
  }

  function choice(flagged: (source: string) => string): PatternNode {
    const options: PatternNode[] = [];
    do {
      const items: PatternNode[] = [];
      while (at < source.length && source[at] !== "|" && source[at] !== ")") items.push(quantified(flagged));
      options.push(items.length === 1 ? items[0]! : { kind: "sequence", items });
    } while (source[at++] === "|");
    return options.length === 1 ? options[0]! : { kind: "choice", options };
  }

  function quantified(flagged: (source: string) => string): PatternNode {
    const first = names.length + 1;
    const body = atom(flagged);
    const [found, sign, least, comma, most, lazy] = take(QUANTIFIER) ?? [];
    if (!found) return body;
    const min = sign ? Number(sign === "+") : Number(least);
    const max = sign === "?" ? 1 : sign || (comma && !most) ? Infinity : Number(most || least);
    const captures = names.slice(first - 1).map((_, i) => first + i);
    return { kind: "repeat", body, min, max, lazy: lazy === "?", captures };
  }

  function atom(flagged: (source: string) => string): PatternNode {
    const opening = take(OPENING);
    if (opening) return group(opening[1] ?? "<>", flagged);
    const anchor = take(ANCHOR);
    if (anchor) return { kind: "anchor", source: flagged(anchor[0]) };
    const reference = take(REFERENCE);
    if (reference) return { kind: "reference", group: reference[1] ?? reference[2]!, flagged };
    return { kind: "character", source: flagged(take(CHARACTER)![0]) };
  }

  function group(type: string, flagged: (source: string) => string): PatternNode {
    // Newer versions of Node take flags for a part, as in `(?i:abc)`.
    if (type.endsWith(":")) return choice(type === ":" ? flagged : (inner) => flagged(`(?${type}${inner})`));
    if (type.endsWith(">")) return { kind: "capture", index: names.push(type.slice(1, -1)), body: choice(flagged) };
    return { kind: "look", behind: type.startsWith("<"), negated: type.endsWith("!"), body: choice(flagged) };
  }

  return { root: choice(String), names };
}
