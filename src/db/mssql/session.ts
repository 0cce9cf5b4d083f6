import { isIP } from "node:net";
import { checkServerIdentity, type TLSSocket } from "node:tls";
import mssql from "mssql";
import type { Connection } from "tedious";
import type { ServerConfig } from "../database.js";
import { LoginRefused } from "../../values/errors.js";
import { CONNECT_TIMEOUT_MS, connectionFailure, type ServerAddress, serverAddress } from "../server-address.js";

/** A wrong, locked or expired password. */
const LOGIN_ERRORS = [18452, 18456, 18486, 18487, 18488];
/** Comes with "Login failed" too, though the password was right. */
const DATABASE_UNAVAILABLE = 4060;

export interface Session {
  connection: Connection;
  close(): Promise<void>;
}

/** The pool's own way to lend a connection, which its typings leave out. */
interface Lender {
  acquire(borrower: object): Promise<Connection>;
  release(connection: Connection): void;
}

function poolConfig({ host, port, database, user, password, tls, options }: ServerAddress): mssql.config {
  const [name, domain] = (user ?? "").split("\\").reverse();
  return {
    server: host,
    port: port ?? 1433,
    database,
    user: name,
    domain,
    password,
    connectionTimeout: CONNECT_TIMEOUT_MS,
    requestTimeout: 0,
    pool: { max: 1 },
    options: {
      appName: "gateway",
      instanceName: options.instance,
      encrypt: tls !== false,
      // The driver would send an IP address as the TLS server name, which Node warns of or refuses. So that gets a
      // stand-in, and `checkAddress` judges its certificate.
      serverName: isIP(host) ? "address.invalid" : undefined,
      trustServerCertificate: tls && (!tls.verify || isIP(host) > 0),
      cryptoCredentialsDetails: { ca: tls ? tls.ca : undefined },
      abortTransactionOnError: true,
      maxRetriesOnTransientErrors: 0,
      packetSize: 16_000,
    },
  };
}

/** When a server says that it has no TLS, the driver would carry on without, and send the password in the clear. */
function insistOnTls(connection: Connection, host: string, verify: boolean): void {
  const sendLogin = connection.sendLogin7Packet.bind(connection);
  connection.sendLogin7Packet = () => {
    const { tlsNegotiationComplete, securePair } = connection.messageIo;
    if (!tlsNegotiationComplete) throw new Error("The server does not offer TLS");
    if (verify && isIP(host)) checkAddress(securePair!.cleartext, host);
    sendLogin();
  };
}

/** Node looks at the name only once it trusts the authority, so a wrong name is the one failure to look past. */
function checkAddress(socket: TLSSocket, address: string): void {
  const failure = String(socket.authorizationError);
  if (!socket.authorized && failure !== "ERR_TLS_CERT_ALTNAME_INVALID")
    throw new Error(`Its certificate is not trusted (${failure})`);
  const mismatch = checkServerIdentity(address, socket.getPeerCertificate());
  if (mismatch) throw mismatch;
}

/** Borrows one connection and keeps it, since the pool would quietly replace one that broke inside a transaction. */
export async function openSession(config: ServerConfig): Promise<Session> {
  const address = serverAddress(config, ["instance"]);
  const errors: { number: number; message: string }[] = [];
  const noteError = (error: (typeof errors)[number]) => errors.push(error);
  const pool = new mssql.ConnectionPool({
    ...poolConfig(address),
    validateConnection: false,
    beforeConnect(connection) {
      connection.on("errorMessage", noteError);
      if (address.tls) insistOnTls(connection, address.host, address.tls.verify);
    },
  } as mssql.config) as mssql.ConnectionPool & Lender;
  // A lost connection fails the call in hand, or the next one.
  pool.on("error", () => {});
  try {
    await pool.connect();
    const connection = await pool.acquire(pool);
    connection.off("errorMessage", noteError);
    return {
      connection,
      async close() {
        if (!pool.connected) return;
        pool.release(connection);
        await pool.close();
      },
    };
  } catch (error) {
    await pool.close();
    const unavailable = errors.find(({ number }) => number === DATABASE_UNAVAILABLE);
    const refused = !unavailable && errors.some(({ number }) => LOGIN_ERRORS.includes(number));
    throw new (refused ? LoginRefused : Error)(connectionFailure("SQL Server", address, unavailable?.message ?? error));
  }
}
