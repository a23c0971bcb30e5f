version: "2"
run:
  tests: true
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - unconvert
    - usestdlibvars
  exclusions:
    # Closing a file that was only read, and printing to a terminal, have no error worth handling.
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
