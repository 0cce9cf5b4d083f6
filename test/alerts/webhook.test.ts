import { expect, test, vi } from "vitest";
import { sendWebhook } from "../../src/alerts/webhook.js";
import { openHome } from "../../src/home/home.js";
import { freePort } from "../support/free-port.js";
import { makeHome } from "../support/home.js";
import { startWebServer } from "../support/web-server.js";

// A closed port on this machine stands for a host beyond the firewall.
vi.mock("../../src/system/hosts.js", async (original) => ({
  ...(await original<object>()),
  isLoopback: () => false,
}));

test("a webhook goes through the proxy only where there is no direct way, and nothing forbids it", async () => {
  const accept = () => startWebServer((_, out) => out.end());
  const [proxy, near] = await Promise.all([accept(), accept()]);
  const far = `http://127.0.0.1:${await freePort()}/hook`;
  function send(url: string, ofWebhook = "", ofProxy = "") {
    const settings = `proxy: { url: "${proxy.url}"${ofProxy} }\nalerts: { webhook: { url: "${url}"${ofWebhook} } }`;
    const { dir } = makeHome({ "gateway.yaml": settings, "spec/none.txt": "" });
    return sendWebhook(openHome(dir), { subject: "", text: "Late", alerts: [] });
  }
  await send(near.url);
  await send(far);
  await expect(send(far, ", proxy: false")).rejects.toThrow("ECONNREFUSED");
  await expect(send(far, "", ", noProxy: [127.0.0.1]")).rejects.toThrow("ECONNREFUSED");
  expect([near, proxy].map(({ requests }) => requests.map(({ url }) => url))).toEqual([["/"], [far]]);
});
