import type { ReactNode } from "react";
import { askCore, dbOf } from "@/app/_server/core";
import { requirePerson } from "@/app/_server/page";
import { ConnectionProvider } from "@/components/live/connection";
import { QueryProvider } from "@/components/live/query-provider";
import { SessionProvider } from "@/components/live/session";
import { Shell } from "@/components/shell/shell";
import { BRIEF_STATUS } from "@/lib/features/kill-switch/halts/answers";
import { isSimulated } from "@/lib/ledger/simulated";

export default async function DashboardLayout({ children }: { children: ReactNode }) {
  const person = await requirePerson();
  const fleet = await askCore("GET /v1/status", { query: BRIEF_STATUS });
  return (
    <QueryProvider>
      <ConnectionProvider>
        <SessionProvider person={person} fleet={fleet}>
          <Shell simulated={await isSimulated(await dbOf(person))}>{children}</Shell>
        </SessionProvider>
      </ConnectionProvider>
    </QueryProvider>
  );
}
