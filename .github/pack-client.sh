#!/usr/bin/env bash
# Usage: pack-client.sh VERSION FOLDER
# Packs the committed web/client under that version. It works on a copy, so the checkout stays clean.
set -euo pipefail

mkdir -p "$2"
destination=$(cd "$2" && pwd)
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT

git archive HEAD web LICENSE | tar -x -C "$copy"
cd "$copy/web"
npm ci --ignore-scripts --no-audit --no-fund
npm run -w client prepare
# It is built now, and npm would warn everyone who installs it of the script.
npm pkg delete -w client scripts devDependencies
npm pkg set -w client "version=$1"
npm pack -w client --pack-destination "$destination"
