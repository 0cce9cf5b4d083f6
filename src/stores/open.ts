import type { Home } from "../home/home.js";
import type { StoreConnection } from "../spec/store-settings.js";
import type { Opening, Store } from "./store.js";

async function openStore(home: Home, connection: StoreConnection | null, opening: Opening): Promise<Store> {
  switch (connection?.kind) {
    case "sftp":
      return (await import("./sftp/store.js")).openSftp(home, connection, opening);
    case "s3":
      return (await import("./s3/store.js")).openBucket(home, connection, opening);
    default:
      return (await import("./folder.js")).openFolder(connection ? new URL(connection.url) : home.dir);
  }
}

/** With no connection, it is this machine's folders, from the home. */
export async function withStore<T>(
  home: Home,
  connection: StoreConnection | null,
  use: (store: Store) => Promise<T>,
  opening: Opening = {},
): Promise<T> {
  const store = await openStore(home, connection, opening);
  try {
    return await use(store);
  } finally {
    store.close();
  }
}
