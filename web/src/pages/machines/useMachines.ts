import { useGet } from "../../api/queries";
import type { Machine } from "../../api/schema";

/** The machines, read again while in view: no event tells of round trips and links. */
export const useMachines = () => useGet("/machines", undefined, { refetchInterval: 2000 });

export const carriers = { quic: "QUIC", websocket: "WebSocket", http2: "HTTP/2" };

export const milliseconds = (value: number) => `${Number(value.toPrecision(value < 100 ? 2 : 3))} ms`;

export function connectionOf({ online, revoked, carrier, round_trip_ms }: Machine): string {
  if (revoked) return "Revoked";
  return online
    ? [carrier && carriers[carrier], round_trip_ms && milliseconds(round_trip_ms)].filter(Boolean).join(" · ") ||
        "Online"
    : "Offline";
}
