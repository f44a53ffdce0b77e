version: "2"
run:
  build-tags: [idle, limits, realmodel]
  allow-serial-runners: true
linters:
  default: standard
  enable: [bodyclose, errorlint, lll, misspell, modernize, nilerr, revive, rowserrcheck, unconvert, usetesting]
  settings:
    lll:
      line-length: 120
      tab-width: 4
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck, disableChecksOnMethods]
        - name: package-comments
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-return
        - name: var-naming
    staticcheck:
      # Errors are shown to users, and may start with a name such as Telegram.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1020, -ST1021, -ST1022, -QF1008]
    usetesting:
      context-background: false
      os-mkdir-temp: false
  exclusions:
    generated: lax
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
