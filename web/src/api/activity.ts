// The server keeps a link to a machine warm while a person is active there. A request is
// theirs if it closely follows something that they did; polls and live updates of an idle
// tab never do.
const following = 2000;

let lastAction = document.hidden ? -Infinity : performance.now();

for (const type of ["pointerdown", "click", "keydown", "wheel", "drop", "change", "popstate"]) {
  addEventListener(type, () => (lastAction = performance.now()), { capture: true, passive: true });
}

export function origin(): "user_interactive" | "background" {
  return !document.hidden && performance.now() - lastAction < following ? "user_interactive" : "background";
}
