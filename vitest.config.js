import { defineConfig } from "vitest/config";

// Under fuzzing, every property runs for this long on top of its usual allowance.
const fuzzMs = Number(process.env.GATEWAY_FUZZ_SECONDS ?? 0) * 1000;
const common = { testTimeout: 120_000 + fuzzMs, hookTimeout: 120_000, unstubEnvs: true, restoreMocks: true };
const MOCKING = ["test/alerts/webhook.test.ts", "test/intake/inbox/collect.test.ts"];

export default defineConfig({
  test: {
    globalSetup: "test/support/global-setup.ts",
    // Tests spend a good part of their time waiting for servers and settling files.
    maxWorkers: 4,
    // Files share their worker and its loaded modules, unless they mock one.
    projects: [
      { test: { ...common, name: "gateway", include: ["test/**/*.test.ts"], exclude: MOCKING, isolate: false } },
      { test: { ...common, name: "mocking", include: MOCKING } },
    ],
  },
});
