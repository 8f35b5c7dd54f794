# Sourced by the scripts beside it: goes to the checkout, and makes .venv with pip if it is missing or outdated.
cd "$(dirname "${BASH_SOURCE[0]}")/.."

use_venv() { # $1: what pip installs, such as .[dev]
    local stamp=".venv/installed-${1//[^a-z]/}.toml" python
    if [ ! -x .venv/bin/python ]; then
        for python in "${PYTHON:-python3}" python3.14 python3.13 python3.12 python3.11 ""; do
            [ -n "$python" ] || { echo "survidx needs Python 3.11 or later; install it, or name it in PYTHON" >&2; exit 1; }
            "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
        done
        "$python" -m venv .venv || { rm -rf .venv; exit 1; }
    fi
    if ! cmp -s pyproject.toml "$stamp"; then
        echo "Installing survidx into .venv ..." >&2
        .venv/bin/python -m pip install --quiet --editable "$1"
        cp pyproject.toml "$stamp"
    fi
    export PATH="$PWD/.venv/bin:$PATH"
}
