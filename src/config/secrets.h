/*
 * What counts as a secret. Snapshots, the sandbox and masking all ask here, and the lists are in
 * data/secrets.yaml. Any thread may call these.
 */
#pragma once

#include "config/config.h"

enum secret_name {
	NAME_PLAIN,  /* it says nothing */
	NAME_CODE,   /* that of source code or a library */
	NAME_KEY,    /* secret, unless the content is a certificate or a public key */
	NAME_SECRET, /* secret, unless it is a program or a manual page */
};

/* What a file's name, and the folders in `path`, say about it. No I/O. */
enum secret_name secret_name_of(const char *path);
/* Whether that is NAME_KEY or NAME_SECRET. */
bool secret_name_is_suspect(const char *path);
/* Whether all that a folder of this name holds is secret, as with ".ssh". */
bool secret_folder(const char *name);
/* Whether the bytes hold a private key or a known form of token. */
bool secret_in_text(struct span text);
/*
 * Whether the file `path`, from the open folder `root`, is a secret by its name or by its first
 * 64 KiB. A symlink is judged by its name.
 */
bool secret_file(int root, const char *path);
/* The same for a file that is in memory. With an empty `path`, only the content counts. */
bool secret_content(const char *path, struct span content);

enum secret_passwords {
	PASSWORDS_IGNORED,
	PASSWORDS_COUNT,
};
/* Passwords count as secrets in a settings file, which is known by its name. */
enum secret_passwords secret_passwords_in(const char *path);
/*
 * Whether the first 64 KiB of a file hold a secret that is nowhere in `before`, which is an earlier
 * version of the file or empty.
 */
bool secret_added_to_file(int root, const char *path, enum secret_passwords passwords,
			  struct span before);
/* It changes when the lists do, and remembered verdicts are then out of date. */
guint64 secret_rules_hash(void);

/*
 * The values to mask, longest first: configured keys, variables whose name or value says that they
 * are secret, and logins in URLs, headers and connection strings, each also as JSON and URLs spell
 * it. A value of several lines counts line by line. Short values and ordinary words are left out.
 * Free with g_strfreev().
 */
char **secrets_known(const struct config *config);
/* The same with the ordinary words. */
char **secrets_suspected(const struct config *config);
