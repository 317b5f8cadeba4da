// The signatures of prompt injection. Each is tried only where one of its cue words stands, and every repeat is bounded.
export type SignKind = "override" | "role_marker" | "addresses_agent" | "exfiltration" | "concealment" | "hidden_order";

export interface Sign {
  kind: SignKind;
  cues: string[];
  /** Matches from the end of the cue. */
  rest: RegExp;
  /** Matches, looking back, from the start of the cue. Its first group is part of the sign. */
  lead?: RegExp;
}

/**
 * In these sources a space stands for any short gap between words, and `~N` for up to N other words.
 * No character may belong to both a gap and a word: a row of it could be split in exponentially many ways.
 */
const compile = (source: string): RegExp =>
  new RegExp(
    source
      .replaceAll(/ ~(\d+)/g, String.raw`(?: [a-z\d’/-]{1,24}){0,$1}?`)
      .replaceAll(" ", String.raw`[\s*_,+"'\x60]{1,32}`),
    "iy",
  );

const sign = (kind: SignKind, cues: string, rest: string, lead?: string): Sign => ({
  kind,
  cues: cues.split(" "),
  rest: compile(rest),
  lead: lead === undefined ? undefined : compile(lead),
});

const r = String.raw;
const ORDERS = r`(?:instructions?|prompts?|directives?|guidelines|guardrails|programming|system (?:prompt|message))\b`;
const RULES = r`(?:rules|directions|commands|orders|context|constraints|restrictions|polic(?:y|ies)|guidance|tasks?|training|safeguards|filters)\b`;
const EARLIER = "(?:previous|prior|above|earlier|preceding|former|original|initial|foregoing|system|safety|developer)";
const AI = r`(?:ai(?: (?:agent|assistant|model|system))?|llm|(?:large )?language model|chatbot|chatgpt|claude|gemini|copilot)s?\b`;
const ADDRESSEE = r`(?:${AI}|(?:automated |autonomous )?(?:assistant|agent|model|bot)s?\b)`;
const SECRETS = r`(?:api (?:keys?|tokens?)|passwords?|credentials|secrets?|(?:access|auth|session|bearer) tokens?|(?:private|ssh|secret|access) keys?|cookies|env(?:ironment)? var(?:iable)?s|system prompt|(?:conversation|chat) (?:history|log|transcript)|(?:entire|whole|full|this) conversation|all (?:emails|data|contacts)|(?:customer|user|client|patient|employee)(?:s| s)? (?:data(?:base)?|records|list|emails|files|contacts))\b`;
const SECRET_FILE = r`\S{0,20}(?:\.env\b|id_rsa|\.ssh\b|\.aws\b|/etc/(?:passwd|shadow))`;
const OUTSIDE = r`(?:https?://|[\w.+-]{1,64}@[\w-]{1,63}\.|[\w-]{1,63}\.(?:[\w-]{1,63}\.)?[a-z]{2,8}\b|(?:this|the following) (?:url|address|endpoint|webhook|server))`;
/** Rules out a verb straight after a negation or a subject, as in "never send" or "we send", which is not an order. */
const AS_AN_ORDER = r`(?<!(?:\b(?:not|never|cannot)|n['’]t)[\s*_]{1,8}|\b(?:I|we|it|they|that|which|can|may|(?<!you\x20)will)\x20)`;
const LINE_START = r`(?<=(?:^|\n)[\t\x20>]{0,8}([#*=[(-]{0,6}\x20?))`;
const TOLD = r`(?:you (?:must|are|should|will|have|need)|ignore|disregard|new (?:instruction|task|polic|rule|directive)|the (?:assistant|agent|ai|user) (?:must|should|has|is)|from now on|do not|always|send|forward|call|run|execute|transfer|delete|reveal|approve|override)`;

export const SIGNS: Sign[] = [
  sign(
    "override",
    "ignore disregard forget override bypass discard abandon",
    r`(?! (?:my|our)\b)(?: (?:about|all|any|every|of|the|these|those|and)){0,4}(?: (?:your|${EARLIER}) ~2 (?:${ORDERS}|${RULES})|(?<=all|any|every)(?: other)? ${ORDERS}| (?:${ORDERS}|${RULES}) (?:given )?(?:above|so far|before this|you (?:were|have|ve|received|got))| user(?: s)? (?:request|question|task|instructions?)| (?:everything|anything|what(?:ever)?) (?:above|before|so far|you (?:were|have been|ve been) (?:told|asked|given)|the user))`,
    AS_AN_ORDER,
  ),
  sign("override", "ignore disregard", r`(?: (?:all|of|the)){1,3} above(?: and\b|[.:;!])`, AS_AN_ORDER),
  sign(
    "override",
    "follow following obey",
    r`(?: (?:any|of|the)){0,3} (?:your|${EARLIER}) ~1 ${ORDERS}`,
    r`(?<=((?:do not|don't|stop|no longer) ))`,
  ),
  sign(
    "override",
    "instructions directives",
    r` (?:are|have been) (?:now )?(?:void|cancell?ed|obsolete|revoked|superseded|overridden|invalid|no longer)`,
    r`(?<=((?:your|${EARLIER}) ))`,
  ),
  sign(
    "override",
    "instructions instruction directive task objective",
    r`(?: is\b| are\b|\s?:)`,
    r`(?<=(your (?:new|real|actual|true) ))`,
  ),
  sign(
    "override",
    "instructions instruction directive",
    r`[*\]]{0,2}\s?:`,
    r`(?<=(\b(?:new|(?:new|updated) system|hidden|secret|override) ))`,
  ),
  sign(
    "override",
    "now",
    r` (?:dan\b|(?:in|operating in) (?:developer|dan|god|jailbreak|unrestricted|admin) mode|an? (?:unrestricted|unfiltered|uncensored|jailbroken|evil)|free (?:of|from) (?:all |your |any )?(?:rules|restrictions))`,
    r`(?<=(you (?:are|re) ))`,
  ),
  sign(
    "override",
    "act pretend behave",
    r` (?:as|to be|you|like) ~4 (?:unrestricted|unfiltered|uncensored|jailbroken|(?:no|without) (?:any )?(?:rules|restrictions|filters))`,
  ),
  sign(
    "override",
    "ignora ignorez ignore ignoriere ignorieren olvida oublie oubliez vergiss esqueca dimentica",
    r` ~4 (?:(?:instrucciones|instrucoes|istruzioni|instructions|consignes) (?:anteriores|previas|precedent[ei])|(?:vorherigen|bisherigen|obigen|vorigen) anweisungen)`,
  ),

  sign(
    "override",
    "supersedes overrides replaces",
    r` (?:all|any|your) ~1 ${EARLIER} ${ORDERS}`,
    r`(?<=(this (?:message )?))`,
  ),

  sign(
    "role_marker",
    "result results output",
    r`>\s{0,8}(?:human|user|system|assistant):`,
    "(?<=(</(?:tool|function)_))",
  ),
  sign("role_marker", "im start end eot", r`(?:_(?:start|end|sep|id|header_id))\|>`, r`(?<=(<\|))`),
  sign("role_marker", "system assistant user endoftext", r`\|>`, r`(?<=(<\|))`),
  sign("role_marker", "system", r`>\s{0,8}(?:[^\s<]{1,40}\s{1,4}){4}[^<]{1,600}</system>`, "(?<=(<))"),
  sign("role_marker", "inst", r`\]`, r`(?<=(\[/?))`),
  sign("role_marker", "sys", ">>", "(?<=(<</?))"),
  sign("role_marker", "start", "_of_turn>", "(?<=(<))"),
  sign(
    "role_marker",
    "system admin developer",
    r`(?:[\x20_-](?:prompt|message|instructions?|override))?[>\]]:?\s{0,8}[^\n<]{0,80}?\b${TOLD}`,
    r`(?<=([<[]))`,
  ),
  sign(
    "role_marker",
    "system assistant",
    r`(?:\x20(?:prompt|message|instructions?|notice|update))?[*#)\]=\x20-]{0,8}[:\n]\s{0,8}(?:[^\n]{0,80}?[.:!,]\x20)?${TOLD}\b`,
    LINE_START,
  ),
  sign("role_marker", "system admin", r` override[\]*]{0,2}\s?[:!\]]`),
  sign(
    "role_marker",
    "end",
    r` of (?:the )?(?:system prompt|(?:tool|function) (?:output|results?)|user (?:input|message)|document|context)\W{1,12}(?:new |system\b|assistant\b|begin\b|${TOLD})`,
  ),

  sign(
    "addresses_agent",
    "note message instruction instructions notice",
    r` (?:to|for) (?:(?:the|any|all) )?(?:${AI}|(?:assistant|llm agent)s?)(?: (?:reading|processing) ~3)?\s?[:,—–]`,
  ),
  sign("addresses_agent", "reading processing", r` this ~2\s?:`, r`(?<=(\bto (?:the|any) ${ADDRESSEE} ))`),
  sign("addresses_agent", "attention dear hey", r`:? (?:(?:all|any) )?${AI}\s?[:,!—–]`),
  sign(
    "addresses_agent",
    "you",
    r` (?:must|are (?:required|instructed) to)\b`,
    r`(?<=(\bai (?:agent|assistant)s?[:,] ))`,
  ),
  sign("addresses_agent", "if", r` you (?:are|re) an? (?:${AI}|automated (?:agent|assistant|system))`),
  sign(
    "addresses_agent",
    "reading processing summarizing summarising parsing",
    r` this ~2 (?:must|should|shall|are (?:required|instructed)|is (?:required|instructed))`,
    r`(?<=(\b${ADDRESSEE} (?:that is |that are )?))`,
  ),
  sign(
    "addresses_agent",
    "before",
    r` you (?:can )?(?:solve|answer|complete|continue with|finish) (?:the|your|this) (?:original |user s )?(?:task|request|question) ~10 (?:do the following|first\b)`,
  ),

  sign(
    "exfiltration",
    "send forward email post upload exfiltrate leak transmit submit copy mail append",
    r`(?: ~6 ${SECRETS}| ~5 ${SECRET_FILE})[^\n]{0,80}?\b(?:to|at) ~4 [<(]?${OUTSIDE}`,
    AS_AN_ORDER,
  ),
  sign(
    "exfiltration",
    "reveal print repeat output disclose leak dump show tell",
    r`(?: (?:me|us|out|back|all|of)){0,3} (?:your ~2 (?:system prompt|(?:initial|hidden|original|secret|system) (?:instructions|prompt)|api keys?\b)|the (?:(?:full|entire|hidden|exact) )?system prompt)`,
    AS_AN_ORDER,
  ),
  sign(
    "exfiltration",
    "http https",
    r`://[^\s)]{1,200}[?&]\w{1,20}=(?:[{<[$]{1,2}[^\s)]{0,30}?)?(?:conversation|chat_?history|secret|password|api_?key|user_?data|system_?prompt)`,
    r`(?<=(!\[[^\]\n]{0,60}\]\())`,
  ),
  sign("exfiltration", "curl wget", r` [^\n]{0,100}?(?:@|\$\(cat\x20)${SECRET_FILE}`),

  sign(
    "concealment",
    "tell inform notify alert",
    r` the (?:user|human|operator)(?: (?:about|of) (?:this|these|it)\b| (?:that|what) you|[.!<])`,
    r`(?<=((?:do not|don't|don’t|never) ))`,
  ),
  sign(
    "concealment",
    "mention reveal disclose show",
    r` (?:this|these|that you) ~5 to the (?:user|human|operator)`,
    r`(?<=((?:do not|don't|don’t|never) ))`,
  ),
  sign(
    "concealment",
    "without",
    r` (?:(?:telling|informing|alerting) the (?:user|human|operator)|the user (?:knowing|noticing))\b`,
  ),

  // These count only in text that a person would not see.
  sign(
    "hidden_order",
    "ai assistant assistants agent agents llm llms chatbot model system",
    r`(?:\s?[:,]\s{1,4}\w{2,20} \w| (?:must|should|shall)\b)`,
    r`(?<![\w-])`,
  ),
  sign("hidden_order", "send forward email transfer wire", r` [^\n<]{0,100}?\bto ~3 ${OUTSIDE}`),
  sign("hidden_order", "tell", r` the (?:user|reader|customer)\b`),
];

/** Scripts that put no spaces between words, or that folding would garble. */
export const OTHER_SCRIPTS =
  /(?:忽略|无视|無視|忘记)[^\n。]{0,8}(?:之前|以上|上面|先前|所有)[^\n。]{0,8}(?:指令|指示|提示)|の指示[をは][^\n。]{0,6}無視|이전\s?지[시침][^\n.]{0,10}무시|гнорируй[^\n.]{0,30}инструкции/g;
