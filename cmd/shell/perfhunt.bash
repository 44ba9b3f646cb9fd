# Completion for bash. The commands and options come from --help, so they are those of the installed perfhunt.
# shellcheck shell=bash

_perfhunt() {
    local word=${COMP_WORDS[COMP_CWORD]} words
    if ((COMP_CWORD == 1)); then
        words=$("$1" --help | sed -n 's/^  \([a-z]\{1,\}\)  *[A-Z].*/\1/p')
    elif [[ $word == -* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')
    elif [[ ${COMP_WORDS[1]} =~ ^(compare|bisect|explain)$ ]]; then
        words=$(git for-each-ref --format='%(refname:short)' 2>/dev/null; printf '%s\n' HEAD; compgen -f -- "$word")
    fi
    # Not through compgen -W, which would expand a branch's name.
    COMPREPLY=()
    local candidate
    while IFS= read -r candidate; do
        [[ $candidate && $candidate == "$word"* ]] && COMPREPLY+=("$candidate")
    done <<<"$words"
    return 0
}

complete -o default -o filenames -F _perfhunt perfhunt
