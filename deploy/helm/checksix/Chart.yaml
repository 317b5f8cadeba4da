apiVersion: v2
name: checksix
description: A self-hosted supervisor for AI agents, with a tamper-evident ledger and a kill switch.
version: 0.1.0
kubeVersion: ">=1.27.0-0"
