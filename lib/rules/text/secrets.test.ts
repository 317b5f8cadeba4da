import { expect, test } from "vitest";
import { Passage } from "./passage";
import { findSecrets, maskSecrets } from "./secrets";

const random = (length: number) => "A1B2C3".repeat(length).slice(0, length);

test.each([
  ["checksix_key", "c6k_", random(20)],
  ["api_key", "sk-", random(20)],
  ["stripe_key", "rk_test_", random(16)],
  ["webhook_secret", "whsec_", random(20)],
  ["github_token", "ghp_", random(30)],
  ["github_token", "github_pat_", random(30)],
  ["gitlab_token", "glpat-", random(20)],
  ["slack_token", "xoxb-", random(10)],
  ["aws_key", "ASIA", random(16)],
  ["google_key", "AIza", random(35)],
  ["google_token", "ya29.", random(30)],
  ["api_key", "hf_", random(30)],
  ["api_key", "gsk_", random(36)],
  ["api_key", "npm_", random(36)],
  ["api_key", "pypi-AgE", random(50)],
  ["api_key", "SG.", `${random(22)}.${random(43)}`],
  ["jwt", "eyJhbG", `${random(8)}.${random(8)}.${random(8)}`],
  ["private_key", "-----BEGIN ", `PRIVATE KEY-----\n${random(16)}`],
])("a secret of the kind %s is found whole by its prefix %s", (kind, prefix, rest) => {
  expect(findSecrets(`(${prefix}${rest})`)).toEqual([{ kind, start: 1, end: 1 + prefix.length + rest.length }]);
});

test("a prefix is found straight after a letter that begins another", () => {
  expect(findSecrets(`orgrk_live_${random(16)}`)).toEqual([{ kind: "stripe_key", start: 3, end: 27 }]);
});

test("secrets inside addresses are masked, and so is one whose prefix the secret before it swallowed", () => {
  expect(maskSecrets(`slack.com/services/T1/B2/${random(20)}`)).toBe(`slack.com/services/${"*".repeat(26)}`);
  expect(maskSecrets("db://ada:hunter22@host")).toBe("db://ada:********@host");
  expect(maskSecrets(`whsec_${random(20)}=glpat-${random(20)}`)).toBe("*".repeat(53));
});

test.each([
  "password: z.string().min(8).max(72),",
  "const token = base64urlEncode(payload);",
  "this.password = password;",
  "self.passwd = passwd\n",
  "account.password = hashedPassword\n}",
  "{\n  password: hashedPassword,\n}",
  "const apiKey = config.s3Client.apiKey;",
  "token = oauth2Client.credentials",
  "password = sha256(salt + plain)",
  "password = b64decode(header).decode()",
  "interface Signer {\n  secret: Uint8ArrayLike;\n}",
  "class Login(BaseModel):\n    password: SecretStr\n",
  "def read(self, name, pwd=None):\n",
  "connect(user=name, password=db_password)\n",
  "let secret = base32::decode(seed)?;",
  "$password = $this->settings['password'];",
])("code is no secret: %j", (code) => {
  expect(findSecrets(code)).toEqual([]);
});

test.each([
  'const password = "«Placeh0lder!42»";',
  'password = "«hashedPassword»"',
  "SERVICE_TOKEN=«q7Lm2Xv9Rt4Kp8Zw3Nd6»",
  "token = «q7Lm2Xv9Rt4Kp8Zw3Nd6»;",
  "db.password = «hunter2»\n",
  "password = «correcthorse»\n",
  "POSTGRES_PASSWORD: «MySecretPassword»\n",
  "password: «my_secret_password»\n",
  "DB_PASSWORD=«xK(9vq2Lp!r»\n",
  "Server=db;Password=«Summer2024»;Encrypt=true",
  "The password is «Tiger(2024)x»",
  "ｐａｓｓｗｏｒｄ：«ｈｕｎｔｅｒ２２»",
])("a secret among code or settings is masked: %j", (marked) => {
  const [before, secret, after] = marked.split(/[«»]/);
  expect(maskSecrets(before + secret + after)).toBe(before + "*".repeat(secret.length) + after);
});

test("a value of a JSON document is never taken for code", () => {
  const passage = new Passage("args", { password: "Tiger(2024)" }, {});
  expect(passage.masked(passage.secrets)).toEqual({ password: "***********" });
});
