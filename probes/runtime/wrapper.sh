# The end of a compiler wrapper. The lines before it set $compiler and $log, and add the variant's flags.
# shellcheck shell=sh disable=SC2154
printf '%s\037' "$@" '
' >>"$log"
exec "$compiler" "$@"
