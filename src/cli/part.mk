libdsh_a_SOURCES += \
	src/cli/cli.c \
	src/cli/cli.h \
	src/cli/commands.c \
	src/cli/commands.h \
	src/cli/complete.c \
	src/cli/complete.h \
	src/cli/help.c \
	src/cli/help.h \
	src/cli/output.c \
	src/cli/output.h \
	src/cli/render.c \
	src/cli/render.h

EMBEDDED += \
	data/completions/dshboard.bash \
	data/completions/dshboard.fish \
	data/completions/dshboard.zsh

# Each shell wants its own name for the file.
bash_completion = $(DESTDIR)$(datadir)/bash-completion/completions/dshboard
fish_completion = $(DESTDIR)$(datadir)/fish/vendor_completions.d/dshboard.fish
zsh_completion = $(DESTDIR)$(datadir)/zsh/site-functions/_dshboard

install-data-local:
	$(install_sh_DATA) $(srcdir)/data/completions/dshboard.bash '$(bash_completion)'
	$(install_sh_DATA) $(srcdir)/data/completions/dshboard.fish '$(fish_completion)'
	$(install_sh_DATA) $(srcdir)/data/completions/dshboard.zsh '$(zsh_completion)'

uninstall-local:
	rm -f '$(bash_completion)' '$(fish_completion)' '$(zsh_completion)'
