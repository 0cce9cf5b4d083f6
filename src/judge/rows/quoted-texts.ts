// Reads the texts that `locate` leaves: those with doubled quotes, and those with more bytes than they may have characters.
import { IN_BYTES } from "./cells.js";
import { loopsOver } from "./flat-cells.js";
import type { Respeller } from "./respell.js";
import { isListed, UNDECIDED, type Plainness } from "./type-fields.js";

const readerFor = loopsOver((flat) => {
  const arrays = { ...flat };
  return (first: number, stop: number, at: number, quote: number, { length, nulls }: Plainness): number => {
    const { bytes, numbers, starts, ends } = arrays;
    for (let cell = first; cell < stop; cell++) {
      const start = starts[cell]!;
      const end = ends[cell]!;
      if (numbers[cell] !== UNDECIDED || start === end) continue;
      let to = at;
      let characters = 0;
      for (let from = start; from < end; from++) {
        const byte = (bytes[to++] = bytes[from]!);
        if (byte === quote && bytes[from + 1] === quote) from++;
        // In UTF-8, only the bytes that go on with a character start with the bits 10.
        if ((byte & 0xc0) !== 0x80) characters++;
      }
      if (characters > length || (nulls.length > 0 && isListed(bytes, at, to, nulls))) continue;
      numbers[cell] = IN_BYTES;
      starts[cell] = at;
      ends[cell] = at = to;
    }
    return at;
  };
});

export function quotedTexts(quote: number, plainness: Plainness): Respeller {
  return { growth: 0, respell: (flat, first, stop, at) => readerFor(flat)(first, stop, at, quote, plainness) };
}
