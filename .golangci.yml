version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - nilerr
    - unconvert
  exclusions:
    presets:
      - std-error-handling
  settings:
    staticcheck:
      # Snowflake's messages are whole sentences, and tests match their words.
      checks: [all, -ST1005]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
