import { expect, test } from "vitest";
import { bypassesProxy } from "../../src/http/no-proxy.js";

test.each([
  ["*", "example.com", true],
  ["Example.com", "rates.example.com", true],
  [".example.com", "example.com", true],
  ["*.example.com", "rates.example.com", true],
  ["example.com", "badexample.com", false],
  ["example.com:443", "example.com", true],
  ["example.com:8443", "example.com", false],
  ["10.0.0.0/8", "10.1.2.3", true],
  ["10.0.0.0/8", "11.1.2.3", false],
  ["2.3", "10.1.2.3", false],
  ["::1", "[::1]", true],
  ["[::1]:8443", "[::1]:8443", true],
])("%s and %s: %s", (entry, host, isDirect) => {
  expect(bypassesProxy([entry], new URL(`https://${host}/`))).toBe(isDirect);
});
