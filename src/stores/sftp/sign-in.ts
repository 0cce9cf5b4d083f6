// Connects to an SSH server. Nothing is sent to it until it has proved that it holds the expected host key.
import type { Duplex } from "node:stream";
import ssh2, { type AuthHandlerMiddleware, type Client, type ServerHostKeyAlgorithm } from "ssh2";
import { checkNotRefused, withCredential, type Credential } from "../../creds/store.js";
import { sshFingerprint } from "../../creds/key-file.js";
import type { Home } from "../../home/home.js";
import { connectTo } from "../../http/tunnel.js";
import type { StoreConnection } from "../../spec/store-settings.js";
import { LoginRefused, messageOf, UsageError } from "../../values/errors.js";
import type { Opening } from "../store.js";

/** By the type of key that each uses, best first. */
const HOST_KEY_ALGORITHMS: Record<string, ServerHostKeyAlgorithm[]> = {
  "ssh-ed25519": ["ssh-ed25519"],
  "ecdsa-sha2-nistp256": ["ecdsa-sha2-nistp256"],
  "ecdsa-sha2-nistp384": ["ecdsa-sha2-nistp384"],
  "ecdsa-sha2-nistp521": ["ecdsa-sha2-nistp521"],
  "ssh-rsa": ["rsa-sha2-512", "rsa-sha2-256", "ssh-rsa"],
};

/** The reasons with which a server hangs up on a login: a protocol error, no more methods, an illegal user. */
const REFUSING_DISCONNECTS = [2, 14, 15];

class UnknownHostKey extends Error {
  readonly key: { type: string; fingerprint: string };

  constructor(key: Buffer) {
    super("The host key is not known.");
    this.key = { type: key.toString("latin1", 4, 4 + key.readUInt32BE(0)), fingerprint: sshFingerprint(key) };
  }
}

export interface SignedIn {
  client: Client;
  socket: Duplex;
}

/** A server has a key of each of several types, and the admin may have been given any of them. So each is asked for. */
export async function signIn(home: Home, connection: StoreConnection, opening: Opening): Promise<SignedIn> {
  const seen: UnknownHostKey["key"][] = [];
  let types = Object.keys(HOST_KEY_ALGORITHMS);
  while (types.length > 0) {
    try {
      return await attempt(home, connection, types, opening);
    } catch (error) {
      if (seen.length > 0 && /no matching host key/.test(messageOf(error))) break;
      if (!(error instanceof UnknownHostKey)) throw error;
      seen.push(error.key);
      if (!types.includes(error.key.type) || !connection.hostKey?.length) break;
      types = types.filter((type) => type !== error.key.type);
    }
  }
  const { name, hostKey } = connection;
  const shows = `The server shows ${seen.map(({ type, fingerprint }) => `${fingerprint} (${type})`).join(" and ")}.`;
  const setting = `hostKey: "${seen[0]!.fingerprint}" in connections.${name} of gateway.yaml`;
  if (!hostKey?.length)
    throw new UsageError(
      `It has no hostKey, so no login was sent. ${shows} If its owner confirms that, put ${setting}.`,
    );
  throw new Error(
    `The server's host key is not the expected one, so no login was sent. ${shows} Either its key was changed, ` +
      `or another machine is answering. Ask its owner, and only if they confirm the new key, put ${setting}.`,
  );
}

async function attempt(home: Home, connection: StoreConnection, types: string[], { again, signal }: Opening) {
  const url = new URL(connection.url);
  const address = new URL(`sftp://${url.hostname.toLowerCase()}:${url.port || 22}`);
  if (!again) checkNotRefused(home, connection.creds!);
  const limit = AbortSignal.timeout(connection.timeout);
  // The proxy's login ends before the server's begins, since the two may be one credential.
  const socket = await connectTo(home, address, AbortSignal.any([limit, signal ?? limit])).catch((error) => {
    throw limit.aborted && error.name.match(/Abort|Timeout/) ? new Error(`${address.host} did not answer.`) : error;
  });
  const hangUp = () => socket.destroy();
  signal?.addEventListener("abort", hangUp);
  socket.on("error", () => {}).on("close", () => signal?.removeEventListener("abort", hangUp));
  const authenticate = (login: Credential | null) => handshake(socket, connection, types, login);
  try {
    const client = await (connection.hostKey?.length
      ? withCredential(home, connection.creds!, authenticate, { again, takesSshKey: true })
      : authenticate(null));
    return { client, socket };
  } catch (error) {
    hangUp();
    throw error;
  }
}

function handshake(socket: Duplex, connection: StoreConnection, types: string[], login: Credential | null) {
  const { creds, hostKey = [], timeout } = connection;
  if (login?.user === "")
    throw new UsageError(`The credential "${creds}" has no user. Set it again: gateway creds set ${creds} --user USER`);
  return new Promise<Client>((resolve, reject) => {
    const client = new ssh2.Client();
    const closed = new Error("The server closed the connection before the login was complete.");
    let isSent = false;
    const refuse = (why: string) => reject(new LoginRefused(`${new URL(connection.url).host} ${why}`));

    // The server is first asked which ways it takes, so that the secret is sent in only one.
    const authHandler: AuthHandlerMiddleware = (ways, isPartial, next) => {
      const username = login!.user;
      if (!ways) return next({ type: "none", username });
      if (isSent) return refuse(isPartial ? "asks for a second proof, which cannot be given." : "refused the login.");
      const way = wayToSignIn(login!, ways, () => refuse("asks for more than the password, which may have expired."));
      isSent = true;
      if (way) return next(way);
      const has = login!.sshKey ? "an SSH key" : "a password";
      const mend = `gateway creds set ${creds}${login!.sshKey ? "" : " --file KEY"}`;
      reject(new UsageError(`The server takes only ${ways.join(" or ")}, and "${creds}" is ${has}. Run: ${mend}`));
    };

    client
      .on("ready", () => resolve(client))
      .on("change password", () => refuse("says that the password has expired."))
      .on("close", () => reject(closed))
      .on("error", (error) => {
        const code: unknown = "code" in error && error.code;
        if (isSent && REFUSING_DISCONNECTS.includes(code as number)) refuse(`refused the login: ${error.message}.`);
        else reject(error);
      });
    if (socket.destroyed) return reject(closed);
    client.connect({
      sock: socket,
      username: login?.user ?? "",
      readyTimeout: timeout,
      algorithms: { serverHostKey: types.flatMap((type) => HOST_KEY_ALGORITHMS[type]!) },
      authHandler,
      hostVerifier(key: Buffer) {
        const isKnown = hostKey.includes(sshFingerprint(key));
        if (!isKnown) reject(new UnknownHostKey(key));
        return isKnown;
      },
    });
  });
}

function wayToSignIn(login: Credential, ways: string[], onSecondQuestion: () => void): ssh2.AnyAuthMethod | null {
  const { user: username, secret: password, sshKey } = login;
  if (sshKey) {
    const { privateKey: key, passphrase } = sshKey;
    return ways.includes("publickey") ? { type: "publickey", username, key, passphrase } : null;
  }
  if (ways.includes("password")) return { type: "password", username, password };
  if (!ways.includes("keyboard-interactive")) return null;
  let questions = 0;
  return {
    type: "keyboard-interactive",
    username,
    prompt(_name, _instructions, _language, prompts, answer) {
      questions += prompts.length;
      if (questions === 1) answer([password]);
      else onSecondQuestion();
    },
  };
}
