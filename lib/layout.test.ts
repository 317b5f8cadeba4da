// Biome holds the order of the layers, and refuses a cycle of files. This refuses a cycle of folders, at any depth.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

/** Each folder's imports, as the folder that is imported and one file that does so. */
function importsByFolder() {
  const imports = new Map();
  for (const file of readdirSync("lib", { recursive: true }).map((name) => join("lib", name))) {
    if (!file.endsWith(".ts") || /\.test(-d)?\.ts$|\/(testing|cases|fixtures|generated)\//.test(file)) continue;
    const folder = dirname(file);
    for (const [, path] of readFileSync(file, "utf8").matchAll(/(?:from |import\()"((?:@\/|\.)[^"]*)"/g)) {
      const target = path.startsWith("@/") ? path.slice(2) : join(folder, path);
      const imported = existsSync(`${target}.ts`) ? dirname(target) : target;
      if (imported !== folder) imports.set(folder, { ...imports.get(folder), [imported]: file });
    }
  }
  return imports;
}

function cyclesIn(imports) {
  const [cycles, visited] = [[], new Set()];
  function visit(folder, trail) {
    const start = trail.findIndex((step) => step.folder === folder);
    if (start >= 0) cycles.push(trail.slice(start).map(({ file, imported }) => `${file} imports from ${imported}`));
    if (visited.has(folder)) return;
    visited.add(folder);
    for (const [imported, file] of Object.entries(imports.get(folder) ?? {}))
      visit(imported, [...trail, { folder, file, imported }]);
  }
  for (const folder of imports.keys()) visit(folder, []);
  return cycles;
}

test("no folders of lib/ import each other: what two need belongs in the lower one", () => {
  const imports = importsByFolder();
  expect(cyclesIn(imports)).toEqual([]);
  imports.set("lib/rules", { "lib/rules/checks": "lib/rules/planted.ts" });
  expect(cyclesIn(imports).flat()).toContain("lib/rules/planted.ts imports from lib/rules/checks");
});
