// Follows the Dockerfile, each stage in an empty folder. It refuses any instruction that it does not know.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, matchesGlob, relative, resolve } from "node:path";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import { type Image, runContainer } from "./container";
import { nodeFolder } from "./programs";

const linesOf = (file: string): string[] =>
  readFileSync(join(PACKAGE_ROOT, file), "utf8")
    .replaceAll("\\\n", "")
    .split("\n")
    .filter((line) => line.trim() && !line.startsWith("#"));

const copyAll = (folder: string, target: string) => execFileSync("cp", ["--archive", `${folder}/.`, target]);

/** What the official Node image adds to Debian: Node in /usr/local, and the user `node`. */
function baseImage(name: string, root: string): Image {
  const major = /^node:(\d+)-/.exec(name)?.[1];
  assert.ok(major, `The base image ${name} is not one of Node's.`);
  for (const folder of ["usr/local", "etc", "root", "home/node", "tmp"])
    mkdirSync(join(root, folder), { recursive: true });
  chmodSync(join(root, "tmp"), 0o1777);
  for (const folder of ["bin", "sbin", "lib", "lib64"]) symlinkSync(`usr/${folder}`, join(root, folder));
  writeFileSync(join(root, "etc/passwd"), "root:x:0:0::/root:/bin/sh\nnode:x:1000:1000::/home/node:/bin/sh\n");
  writeFileSync(join(root, "etc/group"), "root:x:0:\nnode:x:1000:\n");
  copyAll(nodeFolder(major), join(root, "usr/local"));
  const env = { PATH: "/usr/local/bin:/usr/sbin:/usr/bin" };
  return { root, workdir: "/", env, user: "0:0", entrypoint: [], cmd: [], healthcheck: [], volumes: [] };
}

function copyContext(source: string, target: string): void {
  const ignored = linesOf(".dockerignore");
  const filter = (path: string) => !ignored.some((pattern) => matchesGlob(relative(PACKAGE_ROOT, path), pattern));
  cpSync(resolve(PACKAGE_ROOT, source), target, { recursive: true, verbatimSymlinks: true, filter });
}

/** Steps use npm as this machine has set it up. SQLite is compiled, quickly, against the image's own Node. */
function runStep(image: Image, script: string): void {
  const npmPath = (name: string) => execFileSync("npm", ["config", "get", name], { encoding: "utf8" }).trim();
  const paths = Object.entries({
    npm_config_userconfig: npmPath("userconfig"),
    npm_config_globalconfig: npmPath("globalconfig"),
    npm_config_cache: npmPath("cache"),
    npm_config_cafile: npmPath("cafile"),
    NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? "",
  }).filter(([, path]) => existsSync(path));
  const env = {
    ...Object.fromEntries(paths.map(([name]) => [name, `/tmp/${name}`])),
    npm_config_nodedir: "/usr/local",
    npm_config_build_from_source: "true",
    CFLAGS: "-O0",
    CXXFLAGS: "-O0",
    ...image.env,
  };
  const mounts = Object.fromEntries(paths.map(([name, path]) => [`/tmp/${name}`, path]));
  console.log(runContainer({ ...image, env, mounts, command: ["sh", "-c", script] }));
}

function follow(instruction: string, text: string, image: Image, stages: Map<string, Image>): void {
  switch (instruction) {
    case "WORKDIR":
      image.workdir = resolve(image.workdir, text);
      mkdirSync(join(image.root, image.workdir), { recursive: true });
      break;
    case "COPY": {
      const [, from, source, destination] = /^(?:--from=(\S+) )?([^-\s]\S*) (\S+)$/.exec(text) ?? [];
      assert.ok(source && destination, `This check cannot follow COPY ${text}.`);
      const target = join(image.root, resolve(image.workdir, destination));
      if (from) copyAll(join(stages.get(from)?.root ?? assert.fail(`No stage is named ${from}.`), source), target);
      else copyContext(source, target);
      break;
    }
    case "RUN":
      runStep(image, text);
      break;
    case "ENV":
      Object.assign(image.env, Object.fromEntries(text.split(" ").map((pair) => pair.split("="))));
      break;
    case "USER":
      image.user = text;
      break;
    case "VOLUME":
      image.volumes.push(text);
      break;
    case "EXPOSE":
      image.port = Number(text);
      break;
    case "HEALTHCHECK":
      image.healthcheck = JSON.parse(text.replace(/^.*?CMD /, ""));
      break;
    case "ENTRYPOINT":
      image.entrypoint = JSON.parse(text);
      break;
    case "CMD":
      image.cmd = JSON.parse(text);
      break;
    default:
      assert.fail(`This check cannot follow ${instruction}.`);
  }
}

export function buildImage(folder: string): Image {
  const stages = new Map<string, Image>();
  let image: Image | undefined;
  for (const line of linesOf("Dockerfile")) {
    console.log(line);
    const [instruction = "", ...words] = line.split(" ");
    if (instruction === "FROM") {
      const [base = "", , name = String(stages.size)] = words;
      image = baseImage(base, join(folder, `stage-${name}`));
      stages.set(name, image);
    } else follow(instruction, words.join(" "), image ?? assert.fail("FROM must come first."), stages);
  }
  return image ?? assert.fail("The Dockerfile has no stage.");
}
