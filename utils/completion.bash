# shellcheck shell=bash
# Completes flags from each command's own --help, and otherwise file names.
_opsuite() {
    local word=${COMP_WORDS[COMP_CWORD]}
    COMPREPLY=()
    [[ $word == -* ]] || return 0
    mapfile -t COMPREPLY < <("$1" --help 2> /dev/null | sed -nE 's/^ +(-., )?(--[a-z0-9-]+=?).*/\2/p' | grep -- "^$word")
    [[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace 2> /dev/null
    return 0
}
complete -o default -F _opsuite opcontrol oprofiled operf ocount ophelp opreport opbrowse opannotate oparchive opgprof opimport oppush opfleet
