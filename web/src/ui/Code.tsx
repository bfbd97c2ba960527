import { Fragment } from "preact";
import { CopyButton } from "./Copy";
import { Tokens, useHighlight } from "./highlight";
import "./prose.css";

/** A block of code in running text. */
export function Code({ text, language = "", wrap }: { text: string; language?: string; wrap?: boolean }) {
  const lines = useHighlight(text, language);
  return (
    <div class={wrap ? "code-block wrapped" : "code-block"}>
      <pre tabIndex={0}>
        {lines?.map((tokens, i) => (
          <Fragment key={i}>
            {i > 0 && "\n"}
            <Tokens tokens={tokens} />
          </Fragment>
        )) ?? text}
      </pre>
      <CopyButton text={text} compact />
    </div>
  );
}
