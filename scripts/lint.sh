#!/bin/sh
# Checks the named files, or all, with every linter that applies. Needs a build, for clang-tidy.
set -eu
cd "$(dirname "$0")/.."
build=${CORNU_BUILD:-build}

# Other releases of clang-format lay code out differently, so it is pinned like the rest.
tools="clang-format==14.0.6 mypy==1.11.2 numpy ruff==0.6.9"
if [ "$(cat .venv/tools 2>/dev/null)" != "$tools" ]; then
    echo "Installing into .venv: $tools" >&2
    "${PYTHON:-python3}" -m venv --clear .venv
    # shellcheck disable=SC2086
    .venv/bin/pip install --quiet --disable-pip-version-check $tools
    echo "$tools" >.venv/tools
fi

if [ $# -gt 0 ]; then
    files=$(printf '%s\n' "$@")
else
    files=$(find .ci apps bench bindings examples include scripts src tests tools -path tests/stored -prune \
        -o -type f -print | sort)
fi

failed=
# check NAME PATTERN COMMAND...: gives the command the files that match.
check() {
    name=$1 pattern=$2
    shift 2
    echo "lint: $name"
    echo "$files" | grep -E "$pattern" | xargs -r "$@" || failed="$failed $name"
}

check clang-format '\.(c|cpp|h|cl|clh|cu|java)$' .venv/bin/clang-format --dry-run --Werror
check ruff '\.py$' .venv/bin/ruff check --quiet
check ruff-format '\.py$' .venv/bin/ruff format --quiet --diff
check mypy '^(bench|bindings|scripts|tools)/.*\.py$' .venv/bin/mypy --no-error-summary
if echo "$files" | grep -qE '^(examples|bindings/python)/.*\.py$'; then
    # The examples are checked against the package as a wheel has it, with its stubs.
    rm -rf "$build/typed" && cp -r bindings/python "$build/typed"
    CORNU_BUILD=$build .venv/bin/python tools/python_stubs.py "$build/typed/cornu"
    MYPYPATH=$build/typed .venv/bin/mypy --no-error-summary examples/*.py || failed="$failed stubs"
fi
check shellcheck '\.sh$|^\.ci/run$' shellcheck
# Debian's eslint finds its own modules this way under any Node.js.
check eslint '\.js$' env NODE_PATH=/usr/share/nodejs eslint --format unix
for page in src/report/page apps/editor/page; do
    if echo "$files" | grep -q "^$page/"; then
        tsc --project "$page" || failed="$failed tsc"
    fi
done
if echo "$files" | grep -q '\.java$'; then
    echo "lint: javac"
    # Newer JDKs warn of release 8 itself, which Fiji needs; "options" leaves that out.
    javac -J-XX:TieredStopAtLevel=1 --release 8 -Xlint:all,-options -Werror -d "$build/lint-classes" \
        -cp /usr/share/java/ij.jar:/usr/share/java/imglib2.jar \
        bindings/imagej/cornu/*.java tests/imagej/*.java bench/*.java || failed="$failed javac"
fi
check clang-tidy '\.c$' .venv/bin/python scripts/tidy.py "$build"

if [ -n "$failed" ]; then
    echo "lint failed:$failed" >&2
    exit 1
fi
echo "lint: $(echo "$files" | grep -cE '\.(c|cpp|h|cl|clh|cu|java|js|py|sh)$') files passed"
