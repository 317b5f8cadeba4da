import { randomBytes } from "node:crypto";

/** The core passes on the path that was asked for, which a layout cannot otherwise learn. */
export const PATH_HEADER = "x-checksix-path";

/** Next.js reads the nonce from the request's copy of the policy, and puts it on its own scripts. */
function contentSecurityPolicy(): string {
  const forReloading = process.env.CHECKSIX_DEV === "1" ? " 'unsafe-eval'" : "";
  return [
    "default-src 'self'",
    `script-src 'self' 'nonce-${randomBytes(16).toString("base64")}'${forReloading}`,
    // Charts are laid out with style attributes.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}

export const pageHeaders = (secure: boolean) => ({
  "content-security-policy": contentSecurityPolicy(),
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
  // An invitation's secret is in its path.
  "referrer-policy": "same-origin",
  "cross-origin-opener-policy": "same-origin",
  "permissions-policy": "camera=(), microphone=(), geolocation=()",
  ...(secure && { "strict-transport-security": "max-age=15552000" }),
});
