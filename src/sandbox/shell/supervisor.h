/*
 * The first process of a shell session, inside the sandbox. It is this program, started with
 * SUPERVISOR_OPTION as its only argument. protocol.h says what it does.
 */
#pragma once

#define SUPERVISOR_OPTION "--supervise-shell"

_Noreturn void supervisor_run(void);
