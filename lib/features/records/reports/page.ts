// A report as one file that prints well. It has no scripts, and loads nothing.

import { Html, html } from "@/lib/base/html";
import { printable } from "@/lib/base/printable";
import { inUtc } from "@/lib/base/time";
import { formatCount } from "@/lib/base/words";
import type { SignedHead } from "../answers";
import { describeLeftOut, type Report, type ReportList, type ReportTable, type Section, sectionsShown } from "./format";

const STYLE = new Html(`
  @page { margin: 16mm 14mm; @bottom-right { content: counter(page) " of " counter(pages); font: 8pt system-ui, sans-serif } }
  :root { font: 14px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums; color: #111; background: #fff }
  @media print { :root { font-size: 9pt } }
  @media screen { body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem } }
  h1 { font-size: 1.8rem; margin: 0 }
  h2 { font-size: 1.3rem; margin: 1.8rem 0 .6rem; padding-bottom: .2rem; border-bottom: 2px solid }
  h3 { font-size: 1rem; margin: 1.1rem 0 .2rem }
  h2, h3, thead { break-after: avoid }
  tr, dl, li { break-inside: avoid }
  p, ul { margin: .4rem 0 }
  dl { display: flex; gap: .5rem; margin: .6rem 0 }
  dl div { flex: 1; display: flex; flex-direction: column; justify-content: space-between; padding: .4rem .6rem; border: 1px solid #bbb; border-radius: .3rem }
  dd { margin: 0; font-size: 1.4rem; font-weight: 600 }
  table { width: 100%; border-collapse: collapse }
  th, td { padding: .2rem .8rem .2rem 0; border-bottom: 1px solid #ddd; text-align: left; vertical-align: baseline }
  th, dt, .quiet { color: #555; font-size: .9rem; font-weight: 400 }
  .figure { text-align: right; padding: .2rem 0 .2rem .8rem }
  .time { width: 1%; white-space: nowrap }
  bdi, code { overflow-wrap: anywhere }
  q { display: block; color: #444 }
`);

/** Names and reasons come from agents and people. */
const inert = (text: string) => html`<bdi dir="ltr">${printable(text.replaceAll(/\s+/g, " "))}</bdi>`;
const shown = (value: string | number) => (typeof value === "number" ? formatCount(value) : inert(value));
const classOf = (value: unknown): string => (typeof value === "number" ? "figure" : "");

function table({ title, columns, rows }: ReportTable) {
  if (rows.length === 0) return null;
  const headers = columns.map((name, index) => html`<th class="${classOf(rows[0]?.[index])}">${name}</th>`);
  const cells = (row: (string | number)[]) => row.map((cell) => html`<td class="${classOf(cell)}">${shown(cell)}</td>`);
  return html`<h3>${title}</h3><table><thead><tr>${headers}</tr></thead><tbody>
${rows.map((row) => html`<tr>${cells(row)}</tr>\n`)}</tbody></table>`;
}

function list(given: ReportList) {
  const rows = given.lines.map(
    ({ at, text, reason, seq }) =>
      html`<tr><td class="time">${inUtc(at)}</td><td>${inert(text)}${reason && html`<q>${inert(reason)}</q>`}</td><td class="figure quiet">${seq}</td></tr>\n`,
  );
  const leftOut = describeLeftOut(given);
  return html`<h3>${inert(given.title)}</h3>${leftOut && html`<p>${leftOut}</p>`}
<table><thead><tr><th>Time (UTC)</th><th>What happened</th><th class="figure">Entry</th></tr></thead><tbody>
${rows}</tbody></table>`;
}

const section = ({ id, title, note, figures, tables, lists }: Section) =>
  html`<section id="${id}"><h2>${title}</h2>
<dl>${figures.map(({ label, value }) => html`<div><dt>${label}</dt><dd>${shown(value)}</dd></div>`)}</dl>
${note && html`<p class="quiet">${note}</p>`}${tables.map(table)}${lists.map(list)}</section>\n`;

const claims = (title: string, all: string[]) =>
  html`<h3>${title}</h3><ul>${all.map((claim) => html`<li>${claim}</li>`)}</ul>`;

export function renderPage(report: Report, { size, root, verifierKey }: SignedHead): string {
  const period = `${inUtc(report.from)} to ${inUtc(report.to)} UTC`;
  const { timelines } = report;
  return html`<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Checksix report, ${period}</title><style>${STYLE}</style></head><body><main>
<h1>Supervision report</h1>
<p><strong>${period}</strong>${report.madeAt < report.to && ". The period had not ended when this was made."}</p>
<p class="quiet">Made at ${inUtc(report.madeAt)} UTC by Checksix ${report.version}, from the ledger ${inert(report.ledger)}. It holds nothing that agents were told, said or passed to tools.</p>
${report.simulated && html`<p><strong>This is the demo's store. Everything in this report is simulated.</strong></p>`}
${sectionsShown(report).map(section)}
${timelines.length > 0 && html`<section id="timelines"><h2>Timelines of the halts</h2>${timelines.map(list)}</section>`}
<section id="proof"><h2>Proof</h2>
<p><code>checksix ledger verify FILE --key KEY</code> needs no store. Given this page's file, it shows that the page is as it was signed. Given the same report as JSON, it checks the entries too.</p>
${claims("The JSON proves", report.proves)}${claims("It does not prove", report.doesNotProve)}
<p class="quiet">Checkpoint: ${formatCount(size)} entries, with the root <code>${root}</code><br>Key: <code>${verifierKey}</code></p>
</section></main></body></html>`.text;
}
