"use client";
import { endMute } from "@/app/(dashboard)/reviews/actions";
import { FLEET } from "@/components/live/session";
import { useCommand } from "@/components/live/use-command";
import { Card } from "@/components/ui/card";
import { Empty, FailureNotice } from "@/components/ui/notice";
import { RoleButton } from "@/components/ui/role-button";
import { Table } from "@/components/ui/table";
import { Name } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { Queue } from "@/lib/features/reviews/queries";

export function MutesCard({ mutes }: Pick<Queue, "mutes">) {
  const { run, pending, failure } = useCommand(endMute);
  return (
    <Card flush title="Mutes in force">
      <FailureNotice failure={failure} />
      <Table
        label="Mutes"
        rows={mutes}
        keyOf={({ id }) => id}
        empty={<Empty title="Nothing is muted">To mute a kind of flag, open one and press m.</Empty>}
        columns={[
          { header: "Flags", cell: ({ check, code }) => <Name>{code ? `${check} · ${code}` : check}</Name> },
          { header: "Agent", cell: ({ agent }) => <Name>{agent ?? "Every agent"}</Name> },
          { header: "Until", cell: ({ until }) => <Time at={until} /> },
          { header: "By", wide: true, cell: ({ by }) => <Name>{by}</Name> },
          {
            header: "End",
            buttons: true,
            cell: ({ id }) => (
              <RoleButton needs="operator" over={FLEET} small disabled={pending} onClick={() => run({ id })}>
                Unmute
              </RoleButton>
            ),
          },
        ]}
      />
    </Card>
  );
}
