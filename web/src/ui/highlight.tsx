import { useEffect, useRef, useState } from "preact/hooks";
import "./highlight.css";

export type Token = [kind: string, text: string];
export interface Job {
  text: string;
  language: string;
}

const maxText = 1 << 20;
const settling = 200;

// A grammar can take seconds over odd text, so it runs where it cannot hold up the page.
let worker: Worker | undefined;

/** Gives each line's tokens, or nothing for text that is to stay plain. */
export function highlight(job: Job): Promise<Token[][] | undefined> {
  if (!job.language || job.text.length > maxText) return Promise.resolve(undefined);
  worker ??= new Worker(new URL("./highlight.worker.ts", import.meta.url), { type: "module" });
  const { port1, port2 } = new MessageChannel();
  worker.postMessage(job, [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }: MessageEvent<Token[][] | undefined>) => {
      port1.close();
      resolve(data);
    };
  });
}

export function useHighlight(text: string, language: string): Token[][] | undefined {
  const [done, setDone] = useState<{ text: string; lines?: Token[][] }>();
  const begun = useRef(false);
  useEffect(() => {
    let wanted = true;
    const run = () => void highlight({ text, language }).then((lines) => wanted && setDone({ text, lines }));
    // Code in a reply grows piece by piece, and the worker would go through all of it for each.
    const timer = setTimeout(run, begun.current ? settling : 0);
    begun.current = true;
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [text, language]);
  return done?.text === text ? done.lines : undefined;
}

/** Grammars go by extensions too, and by names such as "makefile". */
export function languageOf(path: string): string {
  return (path.split(/[./]/).at(-1) ?? "").toLowerCase();
}

export function Tokens({ tokens }: { tokens: Token[] }) {
  return (
    <>
      {tokens.map(([kind, text], i) =>
        kind ? (
          <span key={i} class={kind}>
            {text}
          </span>
        ) : (
          text
        ),
      )}
    </>
  );
}
