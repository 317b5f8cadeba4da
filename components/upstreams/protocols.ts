import type { ProtocolName } from "@/lib/features/fleet/upstreams/fields";

interface Described {
  title: string;
  /** Where agents call. */
  path: string;
  usualUrl: string;
  urlHint: string;
}

export const PROTOCOL_WORDS: Record<ProtocolName, Described> = {
  openai: {
    title: "OpenAI",
    path: "/proxy/openai/v1",
    usualUrl: "https://api.openai.com/v1",
    urlHint: "OpenAI, or any compatible server. It usually ends in /v1.",
  },
  azure: {
    title: "Azure OpenAI",
    path: "/proxy/azure",
    usualUrl: "",
    urlHint: "Your resource's endpoint, such as https://NAME.openai.azure.com.",
  },
  anthropic: {
    title: "Anthropic",
    path: "/proxy/anthropic",
    usualUrl: "https://api.anthropic.com",
    urlHint: "Anthropic, or any compatible server, without /v1.",
  },
  gemini: {
    title: "Gemini",
    path: "/proxy/gemini",
    usualUrl: "https://generativelanguage.googleapis.com",
    urlHint: "The Gemini API, or any compatible server.",
  },
};
