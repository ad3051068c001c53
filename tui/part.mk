libdsh_a_SOURCES += \
	tui/app.c \
	tui/app.h \
	tui/board_view.c \
	tui/card.c \
	tui/card_actions.c \
	tui/cards.c \
	tui/cards.h \
	tui/command.c \
	tui/doc.c \
	tui/doc.h \
	tui/drafts.c \
	tui/drafts.h \
	tui/draw.c \
	tui/draw.h \
	tui/drawer.c \
	tui/editing.c \
	tui/field.c \
	tui/field.h \
	tui/form.c \
	tui/form.h \
	tui/frame.c \
	tui/help.c \
	tui/input.c \
	tui/input.h \
	tui/jobs.c \
	tui/jobs.h \
	tui/keys.c \
	tui/keys.h \
	tui/list_view.c \
	tui/markdown.c \
	tui/pager.c \
	tui/prompt.c \
	tui/term.c \
	tui/term.h \
	tui/theme.c \
	tui/theme.h \
	tui/tui.c \
	tui/tui.h \
	tui/views.c \
	tui/views.h \
	tui/widgets.h

dist_man_MANS += man/dshboard-keys.7
