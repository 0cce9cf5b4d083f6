// What becomes of each line of a file, in half a byte: the only thing that a load keeps for every row.
export const Fate = {
  /** Not a row, a rejected one, or a repeat of another. */
  dropped: 0,
  /** Accepted, and opens no version. */
  accepted: 1,
  /** Accepted as a new version. */
  opened: 2,
  /** Rejected: another row has its key and other values. */
  contradicted: 3,
  /** Rejected: it would change a row that has been appended. */
  rewriting: 4,
} as const;

export interface Fates {
  halves: Uint8Array;
}

/** Every line starts as `dropped`. */
export const newFates = (): Fates => ({ halves: new Uint8Array(0) });

export function fateOf({ halves }: Fates, line: number): number {
  return ((halves[line >>> 1] ?? 0) >> (4 * (line & 1))) & 15;
}

export function setFate(fates: Fates, line: number, fate: number): void {
  if (line >>> 1 >= fates.halves.length) {
    const larger = new Uint8Array(line + 1024);
    larger.set(fates.halves);
    fates.halves = larger;
  }
  const shift = 4 * (line & 1);
  fates.halves[line >>> 1] = (fates.halves[line >>> 1]! & ~(15 << shift)) | (fate << shift);
}
