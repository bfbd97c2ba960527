import { Fragment } from "preact";
import { useMemo } from "preact/hooks";
import { CopyButton } from "./Copy";
import { visible } from "./format";
import { Tokens, useHighlight } from "./highlight";
import "./prose.css";

/** A block of code in running text. */
export function Code({ text, language = "", wrap }: { text: string; language?: string; wrap?: boolean }) {
  const shown = useMemo(() => visible(text.replaceAll("\r\n", "\n")), [text]);
  const lines = useHighlight(shown, language);
  return (
    <div class={wrap ? "code-block wrapped" : "code-block"}>
      <pre tabIndex={0}>
        {lines?.map((tokens, i) => (
          <Fragment key={i}>
            {i > 0 && "\n"}
            <Tokens tokens={tokens} />
          </Fragment>
        )) ?? shown}
      </pre>
      <CopyButton text={text} compact />
    </div>
  );
}
