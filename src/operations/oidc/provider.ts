// The provider that `web.oidc` names. It is asked afresh for each sign-in, so new settings and keys need no restart.
import * as client from "openid-client";
import { safeMessage } from "../../creds/redact.js";
import { withCredential } from "../../creds/store.js";
import type { Home } from "../../home/home.js";
import { LoginRefused } from "../../values/errors.js";
import { fetchFor } from "./fetch.js";

export async function discover(home: Home) {
  const { issuer, clientId, creds } = home.settings.web.oidc!;
  let secret = "";
  // Providers differ on how a secret is encoded in a header, and agree on a form.
  const authenticate: client.ClientAuth = (server, ...rest) => {
    const takesForm = server.token_endpoint_auth_methods_supported?.includes("client_secret_post");
    return (takesForm ? client.ClientSecretPost : client.ClientSecretBasic)(secret)(server, ...rest);
  };
  const configuration = await client
    .discovery(new URL(issuer), clientId, undefined, creds === undefined ? client.None() : authenticate, {
      [client.customFetch]: fetchFor(home),
      // The fetch allows plain HTTP on loopback alone. A token's signature is checked, since a proxy may open TLS.
      execute: [client.allowInsecureRequests, client.enableNonRepudiationChecks],
    })
    .catch((error: unknown) => {
      throw new Error(`${explained(error).message} Check web.oidc.issuer, and proxy, in gateway.yaml.`);
    });

  /** For a request that signs the gateway itself in. A secret that is refused is not sent again, unless `again`. */
  function asClient<T>(ask: () => Promise<T>, { again = false } = {}): Promise<T> {
    const asked = () =>
      ask().catch((error: unknown) => {
        if (!isClientRefused(error)) throw explained(error);
        const refusal = `${new URL(issuer).host} does not take the client "${clientId}"`;
        throw new LoginRefused(
          creds === undefined
            ? `${refusal} without a secret. Store one with "gateway creds set NAME", and name it in web.oidc.creds.`
            : `${refusal} with this secret. Check web.oidc.clientId too.`,
        );
      });
    if (creds === undefined) return asked();
    return withCredential(home, creds, (stored) => ((secret = stored.secret), asked()), { again });
  }

  return { configuration, asClient };
}

function isClientRefused(error: unknown): boolean {
  if (error instanceof client.WWWAuthenticateChallengeError) return error.status === 401;
  if (!(error instanceof client.ResponseBodyError)) return false;
  // Anybody can come back with a made-up code, and that must never stop the secret being used.
  return error.error === "invalid_client" || (error.status === 401 && error.error === "unauthorized_client");
}

/** The library keeps what went wrong in an error's cause, beside things that must not be logged. */
export function explained(error: unknown): Error {
  if (error instanceof client.ResponseBodyError || error instanceof client.AuthorizationResponseError) {
    const said = [error.error, error.error_description].filter(Boolean).join(": ").slice(0, 500);
    return new Error(safeMessage(`The provider answered "${said}".`));
  }
  const { cause } = error as { cause?: unknown };
  if (cause instanceof Error) return explained(cause);
  if (cause instanceof Response)
    return new Error(`The provider answered ${cause.status}, and not as OpenID Connect does.`);
  const issuer = (cause as { body?: { issuer?: unknown } } | undefined)?.body?.issuer;
  const more = typeof issuer === "string" ? `: the provider calls itself ${issuer}` : "";
  return new Error(`${safeMessage(error).replace(/\.$/, "")}${more}.`);
}

/** Offers a made-up code. A provider that objects only to the code has accepted the client and its secret. */
export async function checkProvider(home: Home, again: boolean): Promise<void> {
  const { configuration, asClient } = await discover(home);
  const madeUp = {
    code: client.randomState(),
    code_verifier: client.randomPKCECodeVerifier(),
    redirect_uri: "https://localhost/",
  };
  const offer = () =>
    client.genericGrantRequest(configuration, "authorization_code", madeUp).catch((error: unknown) => {
      if (!(error instanceof client.ResponseBodyError && error.error === "invalid_grant")) throw error;
    });
  await asClient(offer, { again });
}
