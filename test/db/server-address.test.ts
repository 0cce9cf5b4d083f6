import { expect, test } from "vitest";
import { serverAddress } from "../../src/db/server-address.js";
import { UsageError } from "../../src/values/errors.js";
import { serverConfig } from "../support/targets.js";

const addressOf = (url: string) => serverAddress(serverConfig(url));
const VERIFIED = { verify: true };

test.each([
  ["postgres://db.example/ods", VERIFIED],
  ["mssql://192.0.2.1/ods", VERIFIED],
  ["postgres://127.0.0.1.example/ods", VERIFIED],
  ["postgres://db.example/ods?sslmode=require", VERIFIED],
  ["postgres://localhost/ods?tls=verify", VERIFIED],
  ["mssql://db.example/ods?Encrypt=true&TrustServerCertificate=True", { verify: false }],
  ["postgres://db.example/ods?tls=off", false],
  ["postgres://LOCALHOST/ods", false],
  ["mssql://[::1]:1433/ods", false],
])("TLS for %s is %j", (url, tls) => expect(addressOf(url).tls).toEqual(tls));

test("escapes are undone, and a stored credential wins", () => {
  const url = "mssql://BANK%5Cloader:p%40ss@db.example:1444/my%20ods";
  expect(addressOf(url)).toMatchObject({ user: "BANK\\loader", password: "p@ss", port: 1444, database: "my ods" });
  expect(serverAddress({ ...serverConfig(url), user: "u", password: "p" })).toMatchObject({ user: "u", password: "p" });
});

test.each([
  ["postgres://u:s3cret@db.example/ods?tsl=off", 'unknown parameter "tsl"'],
  ["postgres://u:s3cret@db.example/ods?sslmode=prefer", "must be one of"],
  ["postgres://u:s3cret@db.example/ods?ca=absent.pem", "cannot be read"],
  ["postgres://u:s3cret%@db.example/ods", "%25"],
  ["postgres://u:s3cret#@db.example/ods", "must look like"],
])("%s is refused without showing the password", (url, reason) => {
  expect(() => addressOf(url)).toThrow(UsageError);
  expect(() => addressOf(url)).toThrow(new RegExp(`^(?!.*s3cret).*${reason}`));
});
