name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: golang:1.26-bookworm
      # The tests make PID and mount namespaces, and leave orphans for PID 1 to collect.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$PWD"
      - run: bash .ci/run

  macos:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-latest, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: brew install tmux
      - name: Test on real processes
        run: scripts/no-skips make test TESTFLAGS='-v -count=1 -timeout=30m'
      - name: Run the self-check
        run: scripts/no-skips go test -v -count=1 ./engine/selfcheck
      - run: make demo
      - name: Assemble and sign the app
        run: |
          make app
          plutil -lint 'build/Agent Reaper.app/Contents/Info.plist'
          iconutil --convert iconset --output "$RUNNER_TEMP/AppIcon.iconset" 'build/Agent Reaper.app/Contents/Resources/AppIcon.icns'
      - name: Install the app, and open its window
        run: |
          make install
          app=$(pgrep -x agent-reaper)
          open "$HOME/Applications/Agent Reaper.app"
          sleep 40
          test "$(pgrep -x agent-reaper)" = "$app"
      - name: Show the doctor's report
        if: ${{ !cancelled() }}
        continue-on-error: true # nobody is there to allow notifications
        run: bin/reap doctor
      - name: Uninstall
        run: |
          bin/reap uninstall --purge
          test -z "$(pgrep -x agent-reaper)"
          test ! -e "$HOME/Applications/Agent Reaper.app"
