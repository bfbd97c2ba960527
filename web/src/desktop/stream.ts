import { withBearer, type Connection } from "./connection";
import type { ActiveServer } from "./schema";

const unauthorized = 4401;
const longestPause = 10_000;

/** Keeps the selection current, under each new bearer too. Returns how to stop. */
export function followSelection(connection: Connection): () => void {
  let attempt = new AbortController();
  let failures = 0;

  function connect() {
    attempt.abort();
    const { signal } = (attempt = new AbortController());
    const { lease } = connection;
    const address = `${lease.baseUrl.replace("http", "ws")}/api/internal/servers/active/stream`;
    const socket = new WebSocket(withBearer(address, lease.bearer));
    socket.onmessage = ({ data }: MessageEvent<string>) => {
      failures = 0;
      void connection.hear(JSON.parse(data) as ActiveServer, lease);
    };
    socket.onclose = ({ code }) => {
      if (signal.aborted) return;
      // A second failure in a row may be a daemon that has ended, which only the host can start again.
      if (code === unauthorized || failures > 0) connection.refused(lease);
      setTimeout(() => signal.aborted || connect(), Math.min(500 * 2 ** failures++, longestPause));
    };
    signal.addEventListener("abort", () => socket.close());
  }

  const stop = connection.replaced.subscribe(connect);
  connect();
  return () => {
    stop();
    attempt.abort();
  };
}
