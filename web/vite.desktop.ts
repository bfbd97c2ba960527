import { join } from "node:path";
import { defineConfig } from "vite";
import browser from "./vite.config.ts";

export default defineConfig({
  root: "src/desktop",
  publicDir: join(import.meta.dirname, "public"),
  build: {
    ...browser.build,
    outDir: join(import.meta.dirname, "build/renderer"),
    emptyOutDir: true,
    rolldownOptions: {},
  },
});
