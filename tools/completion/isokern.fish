function __isokern_offers
    set --local typed (commandline --current-process --tokenize --cut-at-cursor)
    set --local begun (commandline --current-token)
    $typed[1] complete -- $typed[2..-1] "=$begun" 2>/dev/null
end
complete --command isokern --condition 'count (__isokern_offers) >/dev/null' --no-files --arguments '(__isokern_offers)'
