/** Wrong usage, settings or spec: exit status 2. Any other exception is a fault of the surroundings: status 3. */
export class UsageError extends Error {}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join("; ");
  return error instanceof Error ? error.message : String(error);
}
