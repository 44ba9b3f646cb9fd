# shellcheck shell=bash
# What the demo scripts share. Each sources this file, with its own arguments: [FOLDER].

here=$(cd "$(dirname "$0")" && pwd)
program=$(command -v "${PERFHUNT:-$here/../../build/perfhunt}") || {
    echo "perfhunt is not built: run make" >&2
    exit 2
}
program=$(realpath "$program")

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
repository=${1:-$scratch/repository}
# The user's own cache and store are left alone.
export XDG_CACHE_HOME=$scratch/cache
unset PERFHUNT_DB

# Shows the command as it would be typed, and runs it.
perfhunt() {
    local word
    printf '\n$ perfhunt'
    for word; do
        if [[ $word == *[[:space:]]* ]]; then printf ' "%s"' "$word"; else printf ' %s' "$word"; fi
    done
    printf '\n'
    "$program" "$@"
}

# Writes the example's history and enters it. `planted` is then what history.py printed.
enter_history() {
    # shellcheck disable=SC2034 # for the demo
    planted=$("$here/history.py" "$repository")
    cd "$repository" || exit
}

# Fails unless the last bisect named this commit.
expect_culprit() {
    local query='SELECT culprit FROM bisects ORDER BY bisect_id DESC, rank LIMIT 1' named
    named=$("$program" sql --csv "$query" | tail -n 1 | tr -d '\r')
    if [ "$named" != "$1" ]; then
        printf '\nbisect named %s, but the planted commit is %s.\n' "${named:-no commit}" "$1" >&2
        exit 1
    fi
    printf '\nbisect named the planted commit, %s.\n' "${1:0:10}"
}
