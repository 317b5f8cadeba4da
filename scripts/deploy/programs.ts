import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { findPostgres } from "../testing/postgres";

const CACHE = process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache");

/** Installs from conda-forge the first time, and gives the folder that holds `bin`. */
function installed(name: string, packages: string[]): string {
  const prefix = join(CACHE, `checksix-${name}`);
  if (existsSync(join(prefix, "bin"))) return prefix;
  const options = ["--quiet", "--yes", "--prefix", prefix, "--channel", "conda-forge"];
  try {
    execFileSync("micromamba", ["create", ...options, ...packages], { stdio: "inherit" });
  } catch (error) {
    throw new Error(`This check needs micromamba, to install ${packages.join(", ")}.`, { cause: error });
  }
  return prefix;
}

export const nodeFolder = (major: string): string => installed(`node-${major}`, [`nodejs=${major}`]);

export const bubblewrap = (): string => join(installed("bubblewrap", ["bubblewrap"]), "bin", "bwrap");

export const kubernetes = (program: "helm" | "kubectl" | "etcd" | "kube-apiserver" | "kube-controller-manager") =>
  join(installed("kubernetes", ["kubernetes-helm", "kubernetes-server", "kubernetes-client", "etcd"]), "bin", program);

export const postgres = (): string => findPostgres() ?? join(installed("postgresql", ["postgresql"]), "bin");
