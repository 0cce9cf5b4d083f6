// `npm run test:install`. It is apart from `npm test` because each install may compile SQLite.
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/package/*.check.ts"], testTimeout: 30 * 60_000, hookTimeout: 120_000 },
});
