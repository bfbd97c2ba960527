import DOMPurify from "dompurify";
import { Marked, type Token } from "marked";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { Code } from "./Code";

/** Where a document's relative links and images lead. Without it they are plain text. */
export interface Relatives {
  link(href: string): string | undefined;
  image(href: string): string | undefined;
}

const escape = (text: string) => text.replace(/[&<>"]/g, (special) => `&#${special.charCodeAt(0)};`);

const marked = new Marked({
  renderer: {
    // People and agents write about markup, so it shows as they wrote it.
    html: ({ text, block }) => (block ? `<p class="markup">${escape(text.trim())}</p>` : escape(text)),
    // The source is held back until it is known to be ours: loading one tells its host something.
    image: ({ href, text }) => `<a href="${escape(href)}" data-image>${escape(text || href)}</a>`,
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
  },
});

const allowed = {
  ALLOWED_TAGS:
    "a blockquote br code del em h1 h2 h3 h4 h5 h6 hr li ol p pre strong table tbody td th thead tr ul".split(" "),
  ALLOWED_ATTR: ["href", "title", "start", "align", "class", "data-image"],
  ALLOW_DATA_ATTR: false,
  ALLOW_ARIA_ATTR: false,
  RETURN_DOM_FRAGMENT: true,
} as const satisfies Parameters<typeof DOMPurify.sanitize>[1];

function settle(link: HTMLAnchorElement, relatives?: Relatives) {
  const href = link.getAttribute("href") ?? "";
  if (/^(https?|mailto):/i.test(href)) {
    Object.assign(link, { target: "_blank", rel: "noopener noreferrer" });
    return;
  }
  const isImage = link.hasAttribute("data-image");
  const own = /^($|#|\/\/|[a-z][a-z\d+.-]*:)/i.test(href)
    ? undefined
    : isImage
      ? relatives?.image(href)
      : relatives?.link(href);
  if (!own) link.replaceWith(...link.childNodes);
  else if (isImage) link.replaceWith(Object.assign(new Image(), { src: own, alt: link.textContent }));
  else link.href = own;
}

function Block({ html, relatives }: { html: string; relatives?: Relatives }) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const content = DOMPurify.sanitize(html, allowed) ?? new DocumentFragment();
    for (const link of content.querySelectorAll("a")) settle(link, relatives);
    for (const scrolling of content.querySelectorAll<HTMLElement>("pre, table")) scrolling.tabIndex = 0;
    ref.current?.replaceChildren(content);
  }, [html, relatives]);
  return <div ref={ref} />;
}

type Part = { html: string } | { code: string; language: string };

// Each block is drawn alone, so a reply that grows redraws only its last, and a selection in it stays.
function parts(text: string, breaks: boolean): Part[] {
  const options = { ...marked.defaults, breaks };
  const part = (token: Token): Part =>
    token.type === "code"
      ? { code: token.text, language: token.lang?.split(" ")[0] ?? "" }
      : { html: marked.parser([token], options) };
  try {
    // Front matter would otherwise become a rule and a heading.
    const fenced = breaks ? text : text.replace(/^---\r?\n([^`]*?\n)---\r?\n/, "```yaml\n$1```\n");
    return marked
      .lexer(fenced, options)
      .map(part)
      .filter((each) => !("html" in each) || each.html);
  } catch {
    return [{ code: text, language: "" }]; // It nests deeper than the stack.
  }
}

/** With breaks, a newline starts a line, as it does in a chat. */
export function Markdown({
  text,
  breaks = false,
  relatives,
}: {
  text: string;
  breaks?: boolean;
  relatives?: Relatives;
}) {
  const blocks = useMemo(() => parts(text, breaks), [text, breaks]);
  return (
    <div class="prose">
      {blocks.map((block, i) =>
        "html" in block ? (
          <Block key={i} html={block.html} relatives={relatives} />
        ) : (
          <Code key={i} text={block.code} language={block.language} />
        ),
      )}
    </div>
  );
}
