// Builds the playground into dist/. The engine comes from the package's own build, in web/dist.

import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  publicDir: false,
  optimizeDeps: { entries: "index.html" },
  server: { watch: { ignored: ["**/target/**"] } },
  worker: { format: "es" },
  build: { target: "es2024", assetsInlineLimit: 0, license: { fileName: "licenses.md" } },
});
