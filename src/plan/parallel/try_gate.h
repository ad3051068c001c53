/* The part of the gate that is about a task's tries. Only gate.c calls it. No I/O. */
#pragma once

#include "plan/gate.h"

/* For a request whose job is a try. It lands only as its task, and a model may decide nothing about
 * one. */
bool try_gate_allows(const struct gate_request *request, GError **err);
/* Refuses a note to a task while one of its tries would take that for an answer. */
bool try_gate_allows_note(const struct run *run, const struct job *task, GError **err);
