version: "2"
run:
  build-tags: [e2e, release]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, intrange, misspell, nolintlint, revive, unconvert, usestdlibvars, usetesting]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # An error that only wraps io.EOF is a stream that broke, not one that ended.
      - linters: [errorlint]
        source: '[=!]= io\.EOF'
      # jwx v2 is deprecated upstream, so it is confined to this one package.
      - path: ^elastic/grant/
        linters: [staticcheck]
        text: SA1019
issues:
  max-same-issues: 0
  max-issues-per-linter: 0
formatters:
  enable: [gofmt, goimports]
