const FIXED_SEED = 20090701;

/**
 * Settings for `fc.assert`. An ordinary run is short and repeatable. With GATEWAY_FUZZ_SECONDS set, each property
 * runs for that long from a fresh seed, which a failure prints and GATEWAY_FUZZ_SEED replays.
 */
export function propertyRuns(numRuns: number) {
  const seconds = Number(process.env.GATEWAY_FUZZ_SECONDS ?? 0);
  if (!(seconds > 0)) return { seed: FIXED_SEED, numRuns };
  return {
    seed: Number(process.env.GATEWAY_FUZZ_SEED ?? Math.floor(Math.random() * 2 ** 31)),
    numRuns: Number.MAX_SAFE_INTEGER,
    interruptAfterTimeLimit: seconds * 1000,
  };
}
