import { defineConfig } from "vitest/config";

// Under fuzzing, every property runs for this long on top of its usual allowance.
const fuzzMs = Number(process.env.GATEWAY_FUZZ_SECONDS ?? 0) * 1000;

export default defineConfig({
  test: {
    globalSetup: "test/support/global-setup.ts",
    include: ["test/**/*.test.ts"],
    testTimeout: 120_000 + fuzzMs,
    hookTimeout: 120_000,
    // Tests spend a good part of their time waiting for servers and settling files.
    maxWorkers: 3,
  },
});
