import { Fragment } from "react";
import { Card } from "@/components/ui/card";
import { Link, NameLink } from "@/components/ui/link";
import { withQuery } from "@/components/ui/links";
import { Table } from "@/components/ui/table";
import { Prose } from "@/components/ui/text";
import { writeJson } from "@/lib/base/json";
import type { PolicyOrigin } from "@/lib/rules/answers";
import { fieldOf } from "@/lib/rules/policy/draft";

const MAX_VALUE_LENGTH = 200;
/** As in a schema or a pattern. Unbroken, it would push the last column out of sight. */
const LONG_WORD = /\S{16}/;

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).join(", ") || "none";
  return typeof value === "string" ? value : writeJson(value);
}

function Value({ path, value }: PolicyOrigin) {
  // A rule or a tripwire goes by its name.
  const text = textOf((!path.includes(".") && fieldOf(value, "name")) || value);
  const shown = text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH)}…` : text;
  return <Prose className={LONG_WORD.test(shown) ? "break-all" : undefined}>{shown}</Prose>;
}

/** It breaks at its dots. */
function Path({ path }: { path: string }) {
  return (
    <code className="font-mono text-xs">
      {path.split(/(?=\.)/).map((part, place) => (
        <span key={place} className="wrap-anywhere inline-block">
          {part}
        </span>
      ))}
    </code>
  );
}

function Source({ layer, tag = "" }: PolicyOrigin["from"][number]) {
  if (layer === "default") return <span className="text-muted">default</span>;
  if (layer === "fleet") return <Link href="/policy">the fleet</Link>;
  if (layer === "agent") return "this agent";
  return (
    <>
      tag <NameLink href={withQuery("/policy", { tag })} name={tag} />
    </>
  );
}

export function EffectiveCard({ origins }: { origins: PolicyOrigin[] }) {
  const sources = ({ from }: PolicyOrigin) =>
    from.map((source, place) => (
      <Fragment key={source.tag ?? source.layer}>
        {place > 0 && " and "}
        <span className="whitespace-nowrap">
          <Source {...source} />
        </span>
      </Fragment>
    ));
  return (
    <Card flush title="Effective policy" description="What applies now. Anything not listed has its default.">
      <div className="*:max-h-[28rem]">
        <Table
          label="Effective policy"
          rows={origins}
          keyOf={(origin) => origins.indexOf(origin)}
          columns={[
            { header: "Setting", cell: ({ path }) => <Path path={path} /> },
            { header: "Value", cell: (origin) => <Value {...origin} /> },
            { header: "From", cell: sources },
          ]}
        />
      </div>
    </Card>
  );
}
