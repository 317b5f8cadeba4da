import type { ReactNode } from "react";
import { QueryProvider } from "@/components/live/query-provider";
import { Brand } from "@/components/shell/brand";
import { Card } from "@/components/ui/card";

export default function AccessLayout({ children }: { children: ReactNode }) {
  return (
    <main className="mx-auto flex max-w-sm flex-col gap-4 px-4 pt-[10vh] pb-8">
      <Brand />
      <Card>
        <QueryProvider>{children}</QueryProvider>
      </Card>
      <p className="text-muted">
        Need to stop agents and cannot sign in?{" "}
        <a href="/emergency" className="link">
          The emergency page
        </a>{" "}
        also takes a token.
      </p>
    </main>
  );
}
