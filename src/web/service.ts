// The page, as a part of `serve`. Whatever goes wrong with it, files go on loading.
import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import type { Home } from "../operations/home.js";
import { startChangesReader } from "../operations/page/file-changes.js";
import { startReader } from "../operations/page/reader.js";
import { startTasks } from "../operations/page/tasks.js";
import { clearScratch } from "../operations/page/uploads.js";
import { repeat } from "../operations/serve/repeat.js";
import { noteFaults, type Service } from "../operations/serve/service.js";
import { hasNoUsers } from "../operations/users.js";
import { messageOf } from "../values/errors.js";
import { createApp } from "./app.js";
import { addressOf, createServerFor, listenerOf, type Listener } from "./listener.js";
import { trackForms } from "./once.js";
import type { Page } from "./page.js";
import { newLinkToken } from "./routes/sign-in.js";

const LOOK_EVERY_MS = 2000;

/** Unsafe or unusable web settings are refused here, before anything starts. `announce` is not the log. */
export function pageService(first: Home, announce: (text: string) => void): Service {
  listenerOf(first);
  return async (serving) => {
    const reader = startReader(serving);
    const page: Page = {
      serving,
      tasks: startTasks(serving, reader.expire),
      reader,
      changes: startChangesReader(serving),
      forms: trackForms(),
      listener: null,
      linkToken: null,
    };
    const app = createApp(page);
    let open: { server: Server; stamp: string } | undefined;

    async function listen(listener: Listener): Promise<Server> {
      const server = createServerFor(listener, app);
      await once(server.listen(listener.port, listener.host), "listening");
      server.on("error", (error) => serving.log.error(`The page: ${messageOf(error)}`));
      page.listener = listener;
      app.set("trust proxy", listener.trustProxy);

      const address = addressOf(listener, (server.address() as AddressInfo).port);
      serving.log.info(`The page is at ${address}/`);
      if (hasNoUsers(serving.current().home)) {
        page.linkToken = newLinkToken();
        announce(
          `There are no users yet, so this link signs an admin in, once:\n  ${address}/sign-in/link?token=${page.linkToken}`,
        );
      }
      return server;
    }

    function close(): void {
      open?.server.close().closeAllConnections();
      open = undefined;
    }

    await clearScratch(first).catch(() => {});
    // A port that has come free, changed settings and a renewed certificate all take effect by themselves.
    const looking = repeat(async () => {
      try {
        const listener = listenerOf(serving.current().home);
        const stamp = JSON.stringify([listener.host, listener.port, listener.tls, listener.trustProxy]);
        if (open?.stamp !== stamp) close();
        open ??= { server: await listen(listener), stamp };
        noteFaults(serving, "page", []);
      } catch (error) {
        noteFaults(serving, "page", [{ kind: "surroundings", message: whyNotListening(error) }]);
      }
      return LOOK_EVERY_MS;
    });

    return async () => {
      await looking.stop();
      close();
      page.reader.stop();
      page.changes.stop();
      await page.tasks.stop();
    };
  };
}

function whyNotListening(error: unknown): string {
  const { code, address, port } = error as Partial<AddressInfo & NodeJS.ErrnoException>;
  const why =
    code === "EADDRINUSE"
      ? `port ${port} of ${address} is already in use. Stop what is using it, or set web.port in gateway.yaml.`
      : messageOf(error);
  return `The gateway's page cannot listen as gateway.yaml asks: ${why} Files go on loading, and the page is tried again.`;
}
