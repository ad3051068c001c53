# Completion for dshboard in bash.
_dshboard() {
	local line words=() word
	for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
		# bash makes three words of --flag=value.
		[[ $word == = ]] || words+=("$word")
	done
	[[ $word != = ]] || words+=('')
	COMPREPLY=()
	while IFS= read -r line; do
		if [[ $line == :files ]]; then
			compopt -o default 2>/dev/null
		else
			printf -v word %q "${line%%$'\t'*}"
			COMPREPLY+=("$word")
		fi
	done < <("${1:-dshboard}" completion candidates -- "${words[@]}" 2>/dev/null)
}
complete -F _dshboard dshboard
