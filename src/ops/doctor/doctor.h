/* The checks of `doctor`. A check is one function and one row in doctor.c. */
#pragma once

#include "ops/doctor/checkup.h"

void doctor_check_agents(const struct checkup *checkup);
void doctor_check_models(const struct checkup *checkup);
/* Runs every check into the reply. */
void doctor_examine(const struct session *session, struct reply *reply);
/* Runs the project's checks in a copy, and adds their rows to that reply. */
void doctor_examine_project(const struct session *session, struct reply *reply);
