#!/usr/bin/env bash
# Prints the conda version for what `git describe` gives. A conda version has no hyphen,
# and should sort as the commits do: v1.2.0-rc1, then v1.2.0, then v1.2.0-3-g1a2b3c4.
#
# Usage: packaging/conda/version.sh VERSION
set -euo pipefail

version=${1,,}
if [[ $version =~ ^(.*)-([0-9]+)-(g[0-9a-f]+(-dirty)?)$ ]]; then
	version=${BASH_REMATCH[1]}.post${BASH_REMATCH[2]}.${BASH_REMATCH[3]}
fi
if [[ $version =~ ^(v[0-9]|[0-9]+\.) ]]; then
	version=${version#v}
else
	version=0.0.0.$version # a commit with no tag before it
fi
version=$(tr -s '._+-' . <<<"$version")
echo "${version%.}"
