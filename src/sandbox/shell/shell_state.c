#include "sandbox/shell/shell_state.h"

#include "base/file.h"
#include "base/text.h"

#define MAX_STATE ((size_t)8 << 20) /* more than Linux passes on to a program */

/* The shell keeps these up to date itself, or they are ours. */
#define OWN_VARIABLES                                                                              \
	"BASH*|DIRSTACK|EPOCH*|EUID|FUNCNAME|GROUPS|HISTCMD|IFS|LINENO|OPTIND|PIPESTATUS|PPID|"    \
	"RANDOM|SECONDS|SHELLOPTS|SRANDOM|UID|_|dsh_*"

/*
 * Only bash can list its other variables and its functions. A very long value is left out, so that
 * the state stays within MAX_STATE. Functions come last, since one may fail to parse.
 */
#define SAVE_FOR_BASH                                                                              \
	"dsh_save_for_bash() {\n"                                                                  \
	"  builtin compgen -v | while IFS= builtin read -r dsh_name; do\n"                         \
	"    case $dsh_name in " OWN_VARIABLES ") continue ;; esac\n"                              \
	"    dsh_value=${!dsh_name}\n"                                                             \
	"    [ ${#dsh_value} -gt 100000 ] || builtin declare -p \"$dsh_name\"\n"                   \
	"  done\n"                                                                                 \
	"  builtin declare -f\n"                                                                   \
	"}\n"

/* The state is the folder and the variables, each followed by a NUL. */
#define PROLOGUE                                                                                   \
	"dsh_state=$2\n"                                                                           \
	"set --\n" SAVE_FOR_BASH "dsh_save() {\n"                                                  \
	"  set +euvx\n"                                                                            \
	"  {\n"                                                                                    \
	"    command pwd; command printf '\\0'; command export -p\n"                               \
	"    [ -z \"$BASH_VERSION\" ] || dsh_save_for_bash\n"                                      \
	"    command printf '\\0'\n"                                                               \
	"  } >|\"$dsh_state\"\n"                                                                   \
	"}\n"                                                                                      \
	"trap '{ dsh_save; } 2>/dev/null' EXIT\n"

/* A command that was meant for another folder could do harm in this one. */
#define FOLDER_IS_GONE                                                                             \
	"cd -P .; echo \"The working folder is gone, so the command was not run.\"; exit 1"

static void append_quoted(GString *script, const char *before, const char *text, const char *after)
{
	g_autofree char *quoted = g_shell_quote(text);

	g_string_append_printf(script, "%s%s%s", before, quoted, after);
}

static bool has_shell_name(const char *pair)
{
	const size_t len = strspn(pair, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");

	return len > 0 && pair[len] == '=' && !g_ascii_isdigit(*pair);
}

void shell_state_init(struct shell_state *state, char *const *env)
{
	GString *variables = g_string_new(NULL);

	for (; *env; env++)
		if (has_shell_name(*env))
			append_quoted(variables, "export ", *env, "\n");
	*state = (struct shell_state){ .variables = g_string_free(variables, FALSE) };
}

void shell_state_clear(struct shell_state *state)
{
	g_clear_pointer(&state->folder, g_free);
	g_clear_pointer(&state->variables, g_free);
}

char *shell_state_script(const struct shell_state *state, const char *command)
{
	GString *script = g_string_new(PROLOGUE);

	append_quoted(script, "dsh_command=", command, "\n");
	if (state->folder) {
		append_quoted(script, "cd ", state->folder, " 2>/dev/null || ");
		append_quoted(script, "dsh_command=", FOLDER_IS_GONE, "\n");
	}
	append_quoted(script, "command eval ", state->variables, " 2>/dev/null\n:\n");
	return g_string_free(script, FALSE);
}

void shell_state_update(struct shell_state *state, int file)
{
	g_autoptr(GBytes) bytes = file_read_fd(file, "the shell's state", MAX_STATE, NULL);

	if (!bytes)
		return;

	const struct span saved = span_of_bytes(bytes);
	const char *folder_end = memchr(saved.start, '\0', saved.len);
	if (!folder_end)
		return;

	const size_t folder_len = (size_t)(folder_end - saved.start);
	const char *variables = folder_end + 1;
	if (variables + strlen(variables) + 1 != span_end(saved))
		return;
	text_take(&state->variables, g_strdup(variables));
	/* The folder's name is followed by a line feed. */
	if (*saved.start == '/')
		text_take(&state->folder, g_strndup(saved.start, folder_len - 1));
}
