import clsx from "clsx";
import { WatchedBadge } from "@/components/ui/badge";
import { formatCompact, formatCount } from "@/components/ui/format";
import { AgentLink, Link } from "@/components/ui/link";
import { TINTED } from "@/components/ui/tone";
import type { AgentScores, Cell } from "@/lib/features/invariants/answers";
import type { RangeName } from "@/lib/features/rollups/range";
import { FAMILIES, INVARIANT_CODES, INVARIANTS } from "@/lib/rules/invariants/catalogue";
import { invariantPath, STANDING_LOOKS, Trend } from "./standing";

const startsFamily = (code: string) => code.endsWith("-1") && "pl-3";
const PINNED = "sticky left-0 bg-surface pr-2 pl-4 text-left";

function MatrixCell({ agent, range, cell }: { agent: string; range: RangeName; cell: Cell }) {
  const { code, standing, held, violated, note, trend } = cell;
  const { tone, icon: Icon } = STANDING_LOOKS[standing];
  const tested = standing === "holding" || standing === "violated";
  const counts = tested ? `Held ${formatCount(held)}, violated ${formatCount(violated)}.` : "";
  const label = [`${agent}, ${code}: ${standing}.`, counts, note].filter(Boolean).join(" ");
  return (
    <td className={clsx("p-0.5 last:pr-4", startsFamily(code))}>
      <Link
        href={invariantPath(code, { agent, range })}
        aria-label={label}
        title={label}
        className={clsx(
          "flex h-11 min-w-11 flex-col items-center justify-center gap-1 rounded font-medium text-xs hover:outline hover:outline-edge",
          standing === "not applicable" ? "text-muted" : TINTED[tone],
        )}
      >
        <span className="flex items-center gap-0.5">
          <Icon aria-hidden className="size-3.5" />
          {standing === "violated" && formatCompact(violated)}
        </span>
        {tested && <Trend trend={trend} />}
      </Link>
    </td>
  );
}

/** On a phone most cells are off the screen, and a violation must not be. */
function ViolatedCodes({ cells }: { cells: Cell[] }) {
  const codes = cells.filter(({ standing }) => standing === "violated").map(({ code }) => code);
  return codes.length > 0 && <span className="text-bad text-xs xl:hidden">Violated: {codes.join(", ")}</span>;
}

export function Matrix({ agents, range }: { agents: AgentScores[]; range: RangeName }) {
  return (
    <div className="relative overflow-x-auto py-2">
      <table aria-label="Agents by invariants" className="w-full">
        <thead className="text-muted text-xs">
          <tr>
            <th scope="col" rowSpan={2} className={clsx(PINNED, "pb-1.5 align-bottom font-medium")}>
              Agent
            </th>
            {Object.entries(FAMILIES).map(([letter, family]) => (
              <th
                key={letter}
                scope="colgroup"
                colSpan={INVARIANT_CODES.filter((code) => code.startsWith(letter)).length}
                className="pl-3 font-medium"
              >
                {family}
              </th>
            ))}
          </tr>
          <tr>
            {INVARIANT_CODES.map((code) => (
              <th key={code} scope="col" className={clsx("font-mono font-normal last:pr-4", startsFamily(code))}>
                <Link href={invariantPath(code, { range })} title={INVARIANTS[code].rule} className="link block py-1.5">
                  {code}
                </Link>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {agents.map(({ agent, watched, cells }) => (
            <tr key={agent}>
              <th scope="row" className={clsx(PINNED, "font-normal")}>
                <div className="flex w-28 flex-col items-start md:w-40">
                  <AgentLink name={agent} className="link max-w-full py-0.5" />
                  <ViolatedCodes cells={cells} />
                  {watched && <WatchedBadge />}
                </div>
              </th>
              {cells.map((cell) => (
                <MatrixCell key={cell.code} agent={agent} range={range} cell={cell} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
