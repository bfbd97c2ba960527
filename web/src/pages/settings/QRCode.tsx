import { encode } from "uqr";

/** Always dark on light, which is what cameras expect. */
export function QRCode({ text }: { text: string }) {
  const { data, size } = encode(text, { border: 4 });
  const modules = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : ""))).join("");
  return (
    <svg
      role="img"
      aria-label="QR code of the link"
      viewBox={`0 0 ${size} ${size}`}
      width={240}
      height={240}
      shape-rendering="crispEdges"
      style={{ alignSelf: "center", borderRadius: "8px" }}
    >
      <rect width={size} height={size} fill="#fff" />
      <path d={modules} fill="#000" />
    </svg>
  );
}
