import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

// Under fuzzing, every property runs for this long on top of its usual allowance.
const fuzzMs = Number(process.env.GATEWAY_FUZZ_SECONDS ?? 0) * 1000;
const common = { testTimeout: 300_000 + fuzzMs, hookTimeout: 120_000, unstubEnvs: true, restoreMocks: true };
const MOCKING = ["test/alerts/webhook.test.ts", "test/intake/inbox/collect.test.ts"];
const LONG = /\/(model|kills|large-files|surroundings|rebuild|faults|browser|sites)\.test\.ts$/;

/** Vitest goes by a file's size, which would leave a long one running alone at the end. */
class LongFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).toSorted((a, b) => LONG.test(b.moduleId) - LONG.test(a.moduleId));
  }
}

export default defineConfig({
  test: {
    globalSetup: "test/support/global-setup.ts",
    // Tests spend a good part of their time waiting for servers and settling files.
    maxWorkers: 4,
    sequence: { sequencer: LongFirst },
    // Files share their worker and its loaded modules, unless they mock one.
    projects: [
      { test: { ...common, name: "gateway", include: ["test/**/*.test.ts"], exclude: MOCKING, isolate: false } },
      { test: { ...common, name: "mocking", include: MOCKING } },
    ],
  },
});
