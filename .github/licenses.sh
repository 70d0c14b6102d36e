#!/usr/bin/env bash
# Usage: licenses.sh FILE
# Writes the licences of Go and of the modules in the binary, which must go with each copy of it.
set -euo pipefail
shopt -s nullglob

modules() {
  echo "Go $(go env GOROOT)"
  for os in linux darwin windows; do
    GOOS=$os go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/streamproxy
  done
}

mkdir -p "$(dirname "$1")"
modules | sort -u | while read -r name folder; do
  for file in "$folder"/{LICEN[CS]E,COPYING,NOTICE}*; do
    printf '== %s: %s\n\n%s\n\n' "$name" "${file##*/}" "$(<"$file")"
  done
done >"$1"
