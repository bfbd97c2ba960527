import { QueryClientProvider } from "@tanstack/preact-query";
import { render, type ComponentChildren } from "preact";
import { LocationProvider } from "preact-iso";
import { createCache } from "../api/queries";
import "../ui/theme.css";
import "../ui/controls.css";
import "../ui/overlays.css";
import "../ui/layout.css";
import "../ui/scheme";
import { Toasts } from "../ui/Toasts";

/** Starts an entry. */
export function mount(entry: ComponentChildren): void {
  render(
    <QueryClientProvider client={createCache()}>
      <LocationProvider scope={/^\/($|w\/|signin$)/}>{entry}</LocationProvider>
      <Toasts />
    </QueryClientProvider>,
    document.body,
  );
}
