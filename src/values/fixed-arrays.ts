/**
 * Gives a thread's one set of loops over arrays with room for `needed`, which `make` creates together.
 *
 * V8 checks an array's kind, length and address at every access, unless the array is a constant of a closure that was
 * made just once. Such a loop is two to four times as fast, which more than pays for copying in and out. So `usual`
 * should be enough for ordinary input; a larger set is as right, but slower. Others use the arrays during an `await`.
 */
export function withFixedArrays<Loops>(usual: number, make: (room: number) => Loops): (needed: number) => Loops {
  let room = 0;
  let loops: Loops;
  return (needed) => {
    if (room === 0 || needed > room) loops = make((room = needed > usual ? 2 * needed : usual));
    return loops;
  };
}
