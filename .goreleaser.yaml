version: 2
project_name: mercer

builds:
  - &plain
    id: plain
    main: ./cmd/mercer
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  # This one links glibc, so it is no replacement for the static binary.
  - <<: *plain
    id: cuda
    goos: [linux]
    goarch: [amd64]
    tags: [cuda]

archives:
  - &archive
    id: plain
    ids: [plain]
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    files: [README.md, CHANGELOG.md, docs, examples]
  - <<: *archive
    id: cuda
    ids: [cuda]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}_cuda"

checksum:
  name_template: checksums.txt

# CHANGELOG.md is written by hand.
changelog:
  disable: true
