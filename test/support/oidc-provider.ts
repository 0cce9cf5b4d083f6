// A real OpenID provider on loopback. Its sign-in form takes any of `groups`' names, with no password.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";
import { onTestFinished } from "vitest";

export const CLIENT_SECRET = "the client's secret: +%&";

const newKey = () => ({
  ...generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" }),
  kid: "one",
});
const KEY = newKey();

interface Options {
  /** The gateway's address. */
  gateway: string;
  tls?: { key: string; cert: string };
  /** Otherwise the groups are only in the user info. */
  claimsInToken?: boolean;
  authMethod?: "client_secret_basic" | "none";
  claim?: string;
}

/** Call it inside a test. It is at `localhost`, which to a browser is another site than 127.0.0.1. */
export async function startProvider({ gateway, tls, claimsInToken = false, authMethod, claim = "groups" }: Options) {
  const groups: Record<string, string | string[] | undefined> = {
    ann: ["staff", "etl-viewers", "etl-admins"],
    vic: "etl-viewers",
    nob: ["staff", "etl-admins-2", "ETL-ADMINS"],
    new: undefined,
  };
  const server = tls ? createSecureServer(tls) : createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  const { port } = server.address() as AddressInfo;
  const issuer = `${tls ? "https" : "http"}://localhost:${port}`;

  const client = { client_id: "gateway", redirect_uris: [`${gateway}/sign-in/oidc/callback`] };
  const provider = new Provider(issuer, {
    clients: [{ ...client, client_secret: CLIENT_SECRET, token_endpoint_auth_method: authMethod }],
    ...(authMethod && { clientAuthMethods: [authMethod] }),
    jwks: { keys: [KEY] },
    cookies: { keys: ["a key for tests"] },
    claims: { profile: ["preferred_username"], [claim]: [claim] },
    conformIdTokenClaims: !claimsInToken,
    pkce: { required: () => true },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    // Its own pages fetch fonts from the internet.
    features: { devInteractions: { enabled: false } },
    renderError: (context: any, out: unknown) => void (context.body = JSON.stringify(out)),
    findAccount: (_: unknown, id: string) => ({
      accountId: id,
      claims: () => ({ sub: id, preferred_username: id.slice(3), [claim]: groups[id.slice(3)] }),
    }),
  });

  async function interact(request: IncomingMessage, response: ServerResponse) {
    const name = new URL(request.url!, issuer).searchParams.get("name");
    if (name === null)
      return response.setHeader("content-type", "text/html").end('<form><input name="name" aria-label="Who"></form>');
    if (!(name in groups)) return provider.interactionFinished(request, response, { error: "access_denied" });
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: `id-${name}`, clientId: "gateway" });
    grant.addOIDCScope(params.scope);
    const result = { login: { accountId: `id-${name}` }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }

  const state = { paths: [] as string[], showsOtherKey: false };
  const handle = provider.callback();
  server.on("request", (request, response) => {
    state.paths.push(request.url!.split("?")[0]!);
    if (request.url === "/jwks" && state.showsOtherKey) {
      const { kty, n, e, kid } = newKey();
      response.setHeader("content-type", "application/json").end(JSON.stringify({ keys: [{ kty, n, e, kid }] }));
    } else void (request.url!.startsWith("/interaction/") ? interact : handle)(request, response);
  });
  return Object.assign(state, { issuer, port, groups, stop });
}
