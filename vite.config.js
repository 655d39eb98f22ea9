// Builds the playground into dist/. The engine comes from the package's own build, in web/dist.

import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  publicDir: false,
  worker: { format: "es" },
  build: { target: "es2024", assetsInlineLimit: 0, license: { fileName: "licenses.md" } },
});
