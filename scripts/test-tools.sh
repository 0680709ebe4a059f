# shellcheck shell=bash
# Installs the programs that tests need and that are missing. To be sourced, from the project's root.

tools="${TEST_TOOLS:-$PWD/.venv-tools}"

# from_debian PROGRAM PACKAGE...
from_debian() {
  command -v "$1" >/dev/null && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${@:2}" >/dev/null
}

# from_conda_forge FOLDER PACKAGE...: afterwards its programs are in $tools/FOLDER/bin.
from_conda_forge() {
  [ -e "$tools/$1/installed" ] && return
  command -v micromamba >/dev/null || { echo "This needs micromamba, to install ${*:2}." >&2; exit 1; }
  rm -rf "${tools:?}/$1"
  micromamba create --yes --quiet --prefix "$tools/$1" --channel conda-forge "${@:2}" >&2
  touch "$tools/$1/installed"
}

# wait_for SECONDS COMMAND...
wait_for() {
  local deadline=$((SECONDS + $1))
  until "${@:2}" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || { echo "Gave up waiting for: ${*:2}" >&2; return 1; }
    sleep 0.2
  done
}
