#!/bin/bash
# Stock settings, with a few changes.
TOOLS="$HOME/tools"

ALWAYS_KILL=(
    # "switched-off"
    "$TOOLS/updater"    # never wanted
)
ORPHAN_ONLY=(
    "claude --output-format stream-json"
    "bun .*/\\.bun/bin/omp"
    'my-agent --daemon'
)
ORPHAN_ONLY+=("\<robo\>")
OLD_PROCESS=("chrome-headless-shell")
OLD_PROCESS=("${OLD_PROCESS[@]}" chromedriver)
OLD_THRESHOLD_HOURS=6
HEAVY_MEMORY=()
export HEAVY_MEMORY_MB=$((4 * 1024))
HIGH_CPU_PCT=85
declare -a DEDUPE=("mcp-remote" "mcp-remote")
DEDUPE_KEEP="5"
DETACHED_GRACE_MINUTES=90
REAP_INTERVAL_SEC=600
VERBOSE=0
