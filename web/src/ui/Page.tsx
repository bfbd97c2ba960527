import { PanelLeft, type LucideIcon } from "lucide-preact";
import { createContext, type ComponentChildren } from "preact";
import { useContext, useEffect } from "preact/hooks";
import { Button, classes } from "./Button";
import { Store, useStore } from "./store";

/** Opens the navigation, which a narrow screen hides. */
export const OpenNavigation = createContext(() => {});

export interface Tab {
  label: string;
  href: string;
  current: boolean;
}

interface PageProps {
  title: string;
  /** Stands beside the title, where there is room. */
  detail?: ComponentChildren;
  actions?: ComponentChildren;
  tabs?: Tab[];
  /** The content takes all the room and does its own scrolling. */
  fill?: boolean;
  children?: ComponentChildren;
}

/** How many things wait for the person, which a tab in the background shows too. */
export const attention = new Store(0);

function useTitle(title: string) {
  const waiting = useStore(attention);
  useEffect(() => {
    document.title = `${waiting > 0 ? `(${waiting}) ` : ""}${title} · AgentTeam`;
  }, [title, waiting]);
}

export function Page({ title, detail, actions, tabs, fill, children }: PageProps) {
  useTitle(title);
  return (
    <div class="page">
      <header class="page-header">
        <Button
          class="narrow-only"
          tone="quiet"
          icon={PanelLeft}
          label="Navigation"
          onClick={useContext(OpenNavigation)}
        />
        <div class="row grow">
          <h1 class="clip">{title}</h1>
          {detail && <span class="muted small clip wide-only">{detail}</span>}
        </div>
        {actions}
      </header>
      {tabs && (
        <nav class="tabs" aria-label={title}>
          {tabs.map((tab) => (
            <a key={tab.label} href={tab.href} aria-current={tab.current ? "page" : undefined}>
              {tab.label}
            </a>
          ))}
        </nav>
      )}
      <div class={classes("page-body", fill && "fill")} tabIndex={fill ? undefined : 0}>
        {fill ? children : <div class="stack">{children}</div>}
      </div>
    </div>
  );
}

/** A page outside any workspace, such as signing in. */
export function SoloPage({ title, children }: { title: string; children?: ComponentChildren }) {
  useTitle(title);
  return (
    <main class="solo">
      <div class="card stack">
        <img src="/icon.svg" alt="AgentTeam" width={36} height={36} />
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}

interface SectionProps {
  title: string;
  hint?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Section({ title, hint, actions, children }: SectionProps) {
  return (
    <section class="section stack">
      <header class="row">
        <div class="grow">
          <h2>{title}</h2>
          {hint && <p class="muted small">{hint}</p>}
        </div>
        {actions}
      </header>
      {children}
    </section>
  );
}

export function Rows({ children }: { children: ComponentChildren }) {
  return <ul class="card rows">{children}</ul>;
}

interface RowProps {
  icon?: LucideIcon;
  /** Stands where the icon would. */
  lead?: ComponentChildren;
  title: ComponentChildren;
  detail?: ComponentChildren;
  /** Makes the whole row a link. */
  href?: string;
  /** Badges and buttons, at the end. */
  children?: ComponentChildren;
}

export function Row({ icon: Icon, lead, title, detail, href, children }: RowProps) {
  return (
    <li>
      {Icon ? <Icon /> : lead}
      <div class="grow">
        <div class="row-title clip">
          {href ? (
            <a class="row-link" href={href}>
              {title}
            </a>
          ) : (
            title
          )}
        </div>
        {detail && <div class="row-detail muted small">{detail}</div>}
      </div>
      {children}
    </li>
  );
}

/** Named values side by side. Those without a value are left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="card padded facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          (value || value === 0) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
