"use client";
import { ScreenFailed } from "@/components/shell/screen-failed";

/** For a fault in the frame itself. */
export default function FrameFailed({ error }: { error: Error }) {
  return (
    <main className="mx-auto max-w-xl p-6">
      <ScreenFailed error={error} />
    </main>
  );
}
