import type { ElementContent, RootContent } from "hast";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import protobuf from "highlight.js/lib/languages/protobuf";
import { common, createLowlight } from "lowlight";
import type { Job, Token } from "./highlight";

const lowlight = createLowlight({ ...common, dockerfile, protobuf });

function tokenize({ text, language }: Job): Token[][] | undefined {
  if (!lowlight.registered(language)) return undefined;
  const lines: Token[][] = [[]];
  function visit(node: RootContent | ElementContent, kind: string) {
    if (node.type === "element") {
      for (const child of node.children) visit(child, (node.properties.className as string[]).join(" "));
    } else if (node.type === "text") {
      node.value.split("\n").forEach((piece, i) => {
        if (i > 0) lines.push([]);
        if (piece) lines.at(-1)?.push([kind, piece]);
      });
    }
  }
  for (const node of lowlight.highlight(language, text).children) visit(node, "");
  return lines;
}

addEventListener("message", ({ data, ports }: MessageEvent<Job>) => ports[0]?.postMessage(tokenize(data)));
