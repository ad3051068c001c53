/*
 * The readers of the formats. `text` is valid UTF-8 with LF line ends, and is followed by a NUL.
 * The import_is_ functions only recognise a format and do not check the text.
 */
#pragma once

#include "board/import/import.h"

bool import_is_own(struct span text);
bool import_own(struct import *import, struct span text, GError **err);
/* Refuses JSON that import_own() would take, but whose statuses or links it would not see. */
bool import_check_own(struct span text, GError **err);

bool import_is_taskwarrior(struct span text);
bool import_taskwarrior(struct import *import, struct span text, GError **err);

bool import_is_beads(struct span text);
bool import_beads(struct import *import, struct span text, GError **err);

bool import_is_github(struct span text);
bool import_github(struct import *import, struct span text, GError **err);

bool import_is_task_master(struct span text);
bool import_task_master(struct import *import, struct span text, GError **err);

bool import_is_backlog(struct span text);
bool import_backlog(struct import *import, struct span text, GError **err);
bool import_backlog_folder(struct import *import, const char *folder, GError **err);

bool import_is_csv(struct span text);
bool import_csv(struct import *import, struct span text, GError **err);

bool import_is_spec_kit(struct span text);
bool import_spec_kit(struct import *import, struct span text, GError **err);

bool import_markdown(struct import *import, struct span text, GError **err);
