// A screen and its source are compiled together, which is what makes the source's type hold in the browser. A tab that
// outlives an upgrade is from another build, so it is refused before it can misread anything.
import { Problem } from "@/lib/base/problem";

const HEADER = "x-checksix-build";
const BUILD = process.env.NEXT_PUBLIC_BUILD ?? "development";

export const OUTDATED = "page_outdated";
export const FROM_THIS_BUILD = { [HEADER]: BUILD };

export function requireSameBuild(headers: Headers): void {
  if ((headers.get(HEADER) ?? BUILD) !== BUILD)
    throw new Problem(409, OUTDATED, "Checksix was upgraded. Reload this page.");
}
