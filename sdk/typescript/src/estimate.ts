/** Providers charge for an image or a file by its pixels or pages, which are not read. */
const MEDIA_TOKENS = 1500;
const MEDIA_FIELDS = new Set(["data", "file_data", "url", "image_url", "encrypted_content", "signature"]);
const MIN_MEDIA_CHARS = 2000;
const FIRST_CJK = 0x2e80;

/** A character's share of a token, fitted to OpenAI's o200k vocabulary. */
function shareOf(code: number, previous: number): number {
  if (code > 0x7f) return code >= FIRST_CJK ? 0.7 : 0.3;
  if ((code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a) return 0.22;
  if (code >= 0x30 && code <= 0x39) return 0.5;
  // Indentation and rules of dashes come in long tokens.
  if (code === previous) return 0.05;
  return code <= 0x20 ? 0.22 : 0.55;
}

function tokensInText(text: string): number {
  let tokens = 0;
  for (let index = 0; index < text.length; index++)
    tokens += shareOf(text.charCodeAt(index), text.charCodeAt(index - 1));
  return tokens;
}

function tokensIn(value: unknown, field = ""): number {
  if (typeof value === "string")
    return MEDIA_FIELDS.has(field) && value.length > MIN_MEDIA_CHARS ? MEDIA_TOKENS : tokensInText(value);
  if (typeof value !== "object" || value === null) return value === undefined ? 0 : 1;
  if (ArrayBuffer.isView(value)) return MEDIA_TOKENS;
  if (Array.isArray(value)) return value.reduce((sum: number, item) => sum + tokensIn(item), 0);
  const fields = Object.entries(value).filter(([, item]) => item !== undefined);
  return fields.reduce((sum, [name, item]) => sum + tokensInText(name) + tokensIn(item, name), 0);
}

/** About how many tokens a text takes, or a whole request to a model. For usage that a provider did not report. */
export const estimateTokens = (value: unknown): number => Math.ceil(tokensIn(value));
