version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bidichk # direction overrides in source
    - copyloopvar
    - durationcheck # a duration multiplied by a duration
    - errorlint # comparisons that miss a wrapped error
    - gocheckcompilerdirectives
    - makezero
    - nilnesserr
    - nolintlint
    - reassign
    - rowserrcheck
    - unconvert
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        # Closing what was only read cannot lose anything, and a failed write to a terminal has nowhere to be reported.
        - (io.Closer).Close
        - (*os.File).Close
        - (net.Conn).Close
        - (net.Listener).Close
        - (*database/sql.Rows).Close
        - golang.org/x/sys/unix.Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
      allow-unused: true # a line may need it on one system only
  exclusions:
    rules:
      # The width of a system's integer differs between Linux and macOS.
      - linters: [unconvert]
        path: _(linux|darwin|unix)(_test)?\.go$
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
