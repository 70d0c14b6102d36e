# Builds the files of a release. docs/install.md says how to make one, or to try this without publishing.
version: 2
project_name: streamproxy
dist: dist/release

before:
  hooks:
    - .github/licenses.sh dist/THIRD_PARTY_LICENSES
    - .github/pack-client.sh {{ .Version }} dist

builds:
  - main: ./cmd/streamproxy
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  # The names have no version, so that releases/latest/download/NAME always works.
  - name_template: "{{ .ProjectName }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - examples
      - src: dist/THIRD_PARTY_LICENSES
        strip_parent: true

checksum:
  name_template: checksums.txt
  extra_files: &client
    - glob: dist/streamproxy-client-{{ .Version }}.tgz

release:
  prerelease: auto
  extra_files: *client
  header: "[What has changed, and how to upgrade](https://github.com/streamproxy/streamproxy/blob/{{ .Tag }}/CHANGELOG.md)"

changelog:
  disable: true
