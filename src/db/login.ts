/** The server answered, and turned down the user or password. Trying it again may lock the account. */
export class LoginRefused extends Error {
  readonly code = "LOGIN_REFUSED";
}

/** Goes by the code, so that it holds for an error that has been wrapped, or copied from another thread. */
export function isLoginRefused(error: unknown): boolean {
  if (typeof error !== "object" || error === null) return false;
  return ("code" in error && error.code === "LOGIN_REFUSED") || ("cause" in error && isLoginRefused(error.cause));
}
