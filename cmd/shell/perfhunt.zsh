#compdef perfhunt
# Completion for zsh. The commands and options come from --help, so they are those of the installed perfhunt.

local -a choices
if ((CURRENT == 2)); then
    choices=(${(f)"$($words[1] --help | sed -n 's/^  \([a-z]\{1,\}\)  *\([A-Z].*\)/\1:\2/p')"})
    _describe command choices
elif [[ $PREFIX == -* ]]; then
    choices=(${(f)"$($words[1] $words[2] --help 2>/dev/null |
        sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\)[^ ]*  *\(.*\)/\2:\3/p')"})
    _describe option choices
else
    if [[ $words[2] == (compare|bisect|explain) ]]; then
        choices=(HEAD ${(f)"$(git for-each-ref --format='%(refname:short)' 2>/dev/null)"})
        compadd -a choices
    fi
    _files
fi
