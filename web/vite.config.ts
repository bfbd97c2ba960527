import { defineConfig } from "vitest/config";

// "npm run dev" serves the app with the API of the server at AGENTTEAM_URL.
export default defineConfig({
  build: {
    outDir: "dist/browser",
    // The Content-Security-Policy allows no fonts or scripts in data: URLs.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    // Browsers that know light-dark(), popovers and nested CSS.
    target: ["chrome123", "firefox128", "safari17.5"],
    rolldownOptions: {
      input: { app: "index.html", worker: "worker/worker.ts" },
      // A service worker's URL must stay the same, and be above all pages.
      output: { entryFileNames: ({ name }) => (name === "worker" ? "worker.js" : "assets/[name]-[hash].js") },
    },
  },
  server: { host: "127.0.0.1", proxy: { "/api": { target: process.env.AGENTTEAM_URL } } },
  test: {
    projects: [
      { extends: true, test: { name: "unit", include: ["{src,scripts}/**/*.test.js"] } },
      {
        test: {
          name: "e2e",
          include: ["e2e/**/*.test.js"],
          testTimeout: 120_000,
          hookTimeout: 180_000,
          expect: { poll: { timeout: 30_000 } },
        },
      },
    ],
  },
});
