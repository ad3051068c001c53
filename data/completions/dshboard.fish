# Completion for dshboard in fish.
function __dshboard_candidates
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l found (command $words[1] completion candidates -- $words "$typed" 2>/dev/null)
    if test "$found" = :files
        __fish_complete_path "$typed"
    else
        string join -- \n $found
    end
end
complete -c dshboard -f -k -a '(__dshboard_candidates)'
