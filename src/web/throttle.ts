// Slows down the guessing of passwords. Past its free tries, each wrong one doubles the wait.
const FREE_TRIES = { pair: 5, address: 50, name: 50 };
const FIRST_WAIT_MS = 30_000;
const LONGEST_WAIT_MS = 900_000;
const FORGET_MS = 3_600_000;
const MOST_KEPT = 30_000;

export function createThrottle(now = Date.now) {
  /** In the order of their last tries. */
  const failures = new Map<string, { count: number; at: number }>();

  function keysOf(typed: string, address: string): [key: string, free: number][] {
    const name = typed.normalize().toLowerCase().slice(0, 100);
    return [
      [`pair ${address} ${name}`, FREE_TRIES.pair],
      [`address ${address}`, FREE_TRIES.address],
      [`name ${name}`, FREE_TRIES.name],
    ];
  }

  function waitOf([key, free]: [string, number]): number {
    const { count = 0, at = 0 } = failures.get(key) ?? {};
    return count < free ? 0 : at + Math.min(FIRST_WAIT_MS * 2 ** (count - free), LONGEST_WAIT_MS) - now();
  }

  return {
    /** The seconds to wait, or 0. A try counts as wrong until it proves right, so that many at once gain nothing. */
    begin(name: string, address: string): number {
      for (const [key, { at }] of failures) {
        if (at > now() - FORGET_MS && failures.size < MOST_KEPT) break;
        failures.delete(key);
      }
      const keys = keysOf(name, address);
      const wait = Math.max(...keys.map(waitOf));
      if (wait > 0) return Math.ceil(wait / 1000);
      for (const [key] of keys) {
        const count = (failures.get(key)?.count ?? 0) + 1;
        failures.delete(key);
        failures.set(key, { count, at: now() });
      }
      return 0;
    },
    succeed(name: string, address: string): void {
      for (const [at, [key]] of keysOf(name, address).entries()) {
        const counted = failures.get(key);
        if (counted) counted.count = at === 0 ? 0 : counted.count - 1;
      }
    },
  };
}
