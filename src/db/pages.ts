const PAGE_BYTES = 2 ** 20 + 64;

/**
 * Joins values of up to 1 MiB end to end for `take`, a page at a time. `add` is called inside a socket's handler, where an
 * exception would end the process, so one that `take` throws is kept for `finish`.
 */
export function pagesFor(take: (page: Uint8Array) => void) {
  const page = new Uint8Array(PAGE_BYTES);
  let filled = 0;
  let failure: unknown;
  function flush(): void {
    try {
      if (filled > 0 && !failure) take(page.slice(0, filled));
    } catch (error) {
      failure = error;
    }
    filled = 0;
  }
  return {
    add(bytes: Uint8Array, start: number): void {
      if (filled + bytes.length > PAGE_BYTES) flush();
      if (bytes.length > 256) page.set(bytes.subarray(start), filled);
      else for (let i = start; i < bytes.length; i++) page[filled + i - start] = bytes[i]!;
      filled += Math.max(0, bytes.length - start);
    },
    finish(): void {
      flush();
      if (failure) throw failure;
    },
  };
}
