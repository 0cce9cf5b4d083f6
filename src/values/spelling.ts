/** Edits from one word to the other. Swapping two neighbours counts as one. */
function editDistance(a: string, b: string): number {
  let beforeLast: number[] = [];
  let last = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const replace = last[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1);
      row.push(Math.min(replace, last[j]! + 1, row[j - 1]! + 1, swapped ? beforeLast[j - 2]! + 1 : Infinity));
    }
    [beforeLast, last] = [last, row];
  }
  return last[b.length]!;
}

const LONGEST_NAME = 200;
const lettersOf = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** The candidate that `name` most likely misspells, if any is near. Case and punctuation are ignored. */
export function closest(name: string, candidates: Iterable<string>): string | undefined {
  const wanted = lettersOf(name);
  if (wanted.length > LONGEST_NAME) return undefined;
  let best: string | undefined;
  let tooFar = Math.min(3, Math.floor((wanted.length + 1) / 3)) + 1;
  for (const candidate of candidates) {
    const letters = lettersOf(candidate);
    if (Math.abs(letters.length - wanted.length) >= tooFar) continue;
    const distance = editDistance(wanted, letters);
    if (distance < tooFar) [best, tooFar] = [candidate, distance];
  }
  return best;
}
