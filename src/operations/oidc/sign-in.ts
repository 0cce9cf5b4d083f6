// The authorization code flow, with PKCE, a state and a nonce.
import * as client from "openid-client";
import type { Home } from "../../home/home.js";
import type { Identity } from "./identity.js";
import { discover, explained } from "./provider.js";

/** What the browser keeps while it is at the provider. */
export interface Checks {
  state: string;
  nonce: string;
  verifier: string;
}

/** Some providers refuse a scope that they do not know. */
const WANTED_SCOPES = ["profile", "email", "groups"];

const LONGEST_NAME = 100;

export async function beginSignIn(home: Home, redirectUri: string): Promise<{ url: string; checks: Checks }> {
  const { configuration } = await discover(home);
  const offered = configuration.serverMetadata().scopes_supported ?? ["profile"];
  const scopes = home.settings.web.oidc!.scopes ?? WANTED_SCOPES.filter((scope) => offered.includes(scope));
  const checks = {
    state: client.randomState(),
    nonce: client.randomNonce(),
    verifier: client.randomPKCECodeVerifier(),
  };
  const url = client.buildAuthorizationUrl(configuration, {
    redirect_uri: redirectUri,
    scope: [...new Set(["openid", ...scopes])].join(" "),
    state: checks.state,
    nonce: checks.nonce,
    code_challenge: await client.calculatePKCECodeChallenge(checks.verifier),
    code_challenge_method: "S256",
  });
  return { url: url.href, checks };
}

/** `returned` is the address to which the provider sent the browser. No token of the provider's is kept. */
export async function finishSignIn(home: Home, returned: URL, { state, nonce, verifier }: Checks): Promise<Identity> {
  const { issuer, clientId, groupsClaim } = home.settings.web.oidc!;
  const { configuration, asClient } = await discover(home);
  const expected = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
  const tokens = await asClient(() => client.authorizationCodeGrant(configuration, returned, expected));

  let claims: Record<string, unknown> & { sub: string } = tokens.claims()!;
  // Some providers put only the subject in the ID token.
  if (claims[groupsClaim] === undefined && configuration.serverMetadata().userinfo_endpoint) {
    const more = await client.fetchUserInfo(configuration, tokens.access_token, claims.sub).catch((error: unknown) => {
      throw new Error(
        `The ID token has no "${groupsClaim}", and user info could not be read. ${explained(error).message}`,
      );
    });
    claims = { ...more, ...claims };
  }
  const texts = (...values: unknown[]) => values.flat().filter((each) => typeof each === "string" && each) as string[];
  const [name] = texts(claims.preferred_username, claims.email, claims.sub);
  const groups = texts(claims[groupsClaim]);
  return { issuer, clientId, subject: claims.sub, name: name!.slice(0, LONGEST_NAME), groups };
}
