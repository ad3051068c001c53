#compdef dshboard
# Completion for dshboard in zsh.
_dshboard() {
	local line word about
	local -a found
	for line in ${(f)"$(${(Q)words[1]} completion candidates -- \
		"${(@Q)words[1,CURRENT-1]}" "$PREFIX" 2>/dev/null)"}; do
		if [[ $line == :files ]]; then
			_files
			return
		fi
		word=${line%%$'\t'*} about=${line#*$'\t'}
		found+=("${word//:/\\:}${about:+:$about}")
	done
	_describe -V dshboard found -M 'm:{a-z}={A-Z}'
}

if [[ $funcstack[1] == _dshboard ]]; then
	_dshboard "$@"
else
	compdef _dshboard dshboard
fi
