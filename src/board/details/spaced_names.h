/* Tags and names with spaces are typed in quotes, as in @"Ann Lee". The caller frees each result.
 */
#pragma once

/* As text_split(), but a word such as -#"help wanted" stays whole, with its quotes. */
char **spaced_names_split(const char *text, const char *separators);
/* Each of these returns a plain copy of a name that has no space. */
char *spaced_name_quote(const char *name);
char *spaced_name_unquote(const char *typed);
