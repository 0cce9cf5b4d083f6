// JavaScript's engine backtracks, and so can take years over a short value. This works out, from a pattern's structure,
// the longest value for which it is sure to be quick. Wherever it cannot tell, it assumes the worst.
import type { PatternNode, Repeat } from "./syntax.js";

/** A fraction of a millisecond. */
const MOST_STEPS = 200_000;

/** What can come next, as bits: one for each ASCII character, one for all the others, and one for the value's end. */
type Starts = bigint;
const NOT_ASCII = 1n << 128n;
const END = 1n << 129n;
const ANYTHING = (END << 1n) - 1n;
const MAY_LEAVE_ASCII = /^(?:\.|\[\^|\()|\\[sSDWpPu]|\\x[^0-7]|[^\0-\x7f]/;

interface Cost {
  /** In how many ways the part can match at one place, and what follows it not fail at once. */
  ways: number;
  /** To try all of those. */
  steps: number;
}

interface Part {
  /** Those of the part and what follows it, together. */
  starts: Starts;
  cost(length: number): Cost;
}

const asciiOf = new Map<string, Starts>();

function startsOfCharacter(source: string): Starts {
  if (!asciiOf.has(source)) {
    const one = new RegExp(source, "u");
    let starts = MAY_LEAVE_ASCII.test(source) ? NOT_ASCII : 0n;
    for (let code = 0; code < 128; code++) if (one.test(String.fromCharCode(code))) starts |= 1n << BigInt(code);
    asciiOf.set(source, starts);
  }
  return asciiOf.get(source)!;
}

/** Includes `END` if the node may match no characters at all. */
function startsOf(node: PatternNode): Starts {
  switch (node.kind) {
    case "character":
      return startsOfCharacter(node.source);
    case "anchor":
      return END;
    case "sequence":
      return node.items.reduceRight((next, item) => followedBy(startsOf(item), next), END);
    case "choice":
      return node.options.reduce((all, option) => all | startsOf(option), 0n);
    case "capture":
      return startsOf(node.body);
    case "repeat":
      return startsOf(node.body) | (node.min === 0 ? END : 0n);
    default:
      return ANYTHING;
  }
}

const followedBy = (own: Starts, next: Starts): Starts => (own & END ? (own ^ END) | next : own);

/** A look-behind is matched `backwards`, where knowing how things start settles nothing. */
function partOf(node: PatternNode, next: Starts, backwards: boolean): Part {
  const starts = backwards ? ANYTHING : followedBy(startsOf(node), next);
  switch (node.kind) {
    case "character":
    case "anchor":
      return { starts, cost: () => ({ ways: 1, steps: 1 }) };
    case "reference":
      return { starts, cost: (length) => ({ ways: 1, steps: length + 1 }) };
    case "capture":
      return partOf(node.body, next, backwards);
    case "look": {
      const body = partOf(node.body, ANYTHING, node.behind);
      return { starts, cost: (length) => ({ ways: 1, steps: body.cost(length).steps }) };
    }
    case "sequence": {
      const parts: Part[] = [];
      for (const item of node.items.toReversed()) parts.push(partOf(item, parts.at(-1)?.starts ?? next, backwards));
      if (!backwards) parts.reverse();
      return { starts, cost: (length) => parts.map((part) => part.cost(length)).reduce(inTurn, { ways: 1, steps: 1 }) };
    }
    case "choice": {
      const parts = node.options.map((option) => partOf(option, next, backwards));
      return { starts, cost: (length) => costOfChoice(parts, length) };
    }
    case "repeat":
      return { starts, cost: repeatCost(node, next, backwards) };
  }
}

const inTurn = (first: Cost, then: Cost): Cost => ({
  ways: first.ways * then.ways,
  steps: first.steps + first.ways * then.steps,
});

function costOfChoice(options: Part[], length: number): Cost {
  const total = { ways: 0, steps: 0 };
  let seen = 0n;
  for (const { starts, cost } of options) {
    const { ways, steps } = cost(length);
    total.ways = seen & starts ? total.ways + ways : Math.max(total.ways, ways);
    total.steps += steps;
    seen |= starts;
  }
  return total;
}

function repeatCost({ body: node, min, max }: Repeat, next: Starts, backwards: boolean): Part["cost"] {
  const own = backwards ? ANYTHING : startsOf(node);
  const body = partOf(node, max > 1 ? next | (own & ~END) : next, backwards);
  const mayBeEmpty = (own & END) !== 0n;
  // The next character alone says whether to go round again.
  const endsOnce = !mayBeEmpty && (own & next) === 0n;
  return (length) => {
    const { ways, steps } = body.cost(length);
    const rounds = Math.min(max, length + 1 + (mayBeEmpty ? min : 0));
    const paths = ways === 1 ? 1 : ways ** rounds;
    return { ways: paths * (endsOnce ? 1 : Math.max(1, rounds - min + 1)), steps: paths * (rounds + 1) * steps };
  };
}

/** -1 where not even the empty value is sure to be quick. */
export function longestQuickValue(root: PatternNode): number {
  const { cost } = partOf(root, END, false);
  let [quick, slow] = [-1, MOST_STEPS];
  while (slow - quick > 1) {
    const length = Math.floor((quick + slow) / 2);
    if (cost(length).steps <= MOST_STEPS) quick = length;
    else slow = length;
  }
  return quick;
}
