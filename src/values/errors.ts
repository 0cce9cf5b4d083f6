/** Wrong usage, settings or spec: exit status 2. Any other exception is a fault of the surroundings: status 3. */
export class UsageError extends Error {}

/** The server answered, and turned down the user or password. Trying it again may lock the account. */
export class LoginRefused extends Error {
  readonly code = "LOGIN_REFUSED";
}

/** Goes by the code, so that it holds for an error that has been wrapped, or copied from another thread. */
export function isLoginRefused(error: unknown): boolean {
  if (typeof error !== "object" || error === null) return false;
  return ("code" in error && error.code === "LOGIN_REFUSED") || ("cause" in error && isLoginRefused(error.cause));
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join("; ");
  return error instanceof Error ? error.message : String(error);
}
