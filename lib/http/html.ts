// The few pages that the core serves itself. They have no scripts and need nothing from the dashboard.
import type { ServerResponse } from "node:http";
import { Html, html } from "@/lib/base/html";
import { send } from "@/lib/base/wire/respond";

const STYLE = new Html(`
  :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
  body { max-width: 34rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
  label { display: block; margin-top: .75rem; font-weight: 600 }
  input, select, button { box-sizing: border-box; width: 100%; padding: .6rem; font: inherit }
  button { margin-top: 1rem; border: 0; border-radius: .4rem; background: #b91c1c; color: #fff; font-weight: 700 }
  fieldset { margin-top: 1rem; border: 1px solid #8888; border-radius: .4rem }
  [role=alert], [role=status] { padding: .75rem; border: 2px solid; border-radius: .4rem }
`);

export function sendPage(response: ServerResponse, status: number, title: string, body: Html): void {
  const page = html`<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
<title>${title} · Checksix</title><style>${STYLE}</style></head><body><main><h1>${title}</h1>${body}</main></body></html>`;
  send(response, status, "text/html; charset=utf-8", page.text, {
    "content-security-policy":
      "default-src 'none'; img-src data:; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'",
  });
}
