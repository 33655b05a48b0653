#compdef isokern
_isokern() {
  local -a offered
  offered=(${(f)"$($words[1] complete -- "${(@Q)words[2,CURRENT-1]}" "=$PREFIX" 2>/dev/null)"})
  if (($#offered)); then compadd -a offered; else _files; fi
}
if [[ $funcstack[1] == _isokern ]]; then _isokern "$@"; else compdef _isokern isokern; fi
