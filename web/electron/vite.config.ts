import { defineConfig } from "vite";

export default defineConfig({
  root: import.meta.dirname,
  publicDir: false,
  build: {
    ssr: true,
    outDir: "../build/electron",
    emptyOutDir: true,
    target: "node22",
    rolldownOptions: {
      input: { main: "main.ts", preload: "preload.ts" },
      external: ["electron", "electron-updater"],
      // A sandboxed preload script cannot be an ES module.
      output: { format: "cjs", entryFileNames: "[name].cjs" },
    },
  },
});
