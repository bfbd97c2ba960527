import { save, saved, Store, useStore } from "./store";

export type Theme = "system" | "light" | "dark";

export const theme = new Store(saved<Theme>("theme") ?? "system");

function matching(query: string): Store<boolean> {
  const media = matchMedia(query);
  const store = new Store(media.matches);
  media.addEventListener("change", () => store.set(media.matches));
  return store;
}

const systemIsDark = matching("(prefers-color-scheme: dark)");
const narrow = matching("(width < 760px)");

export const useNarrow = () => useStore(narrow);

document.documentElement.dataset.theme = theme.value;
theme.subscribe((chosen) => {
  document.documentElement.dataset.theme = chosen;
  save("theme", chosen);
});

export function useScheme(): "light" | "dark" {
  const [chosen, dark] = [useStore(theme), useStore(systemIsDark)];
  return chosen === "system" ? (dark ? "dark" : "light") : chosen;
}
