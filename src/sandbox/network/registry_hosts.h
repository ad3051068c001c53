/*
 * Finds the hosts of the package registries that a project uses, by asking the user's own tools as
 * `hosts` in data/registries.yaml says. That may take a second, so hold no lock.
 */
#pragma once

#include "base/net/network.h"
#include "board/workspace.h"

/* In a list of hosts, this word stands for them. */
#define REGISTRIES_WORD "registries"

/* The policy that reaches them. */
struct network_policy registry_hosts_find(const struct workspace *workspace);

/*
 * Replaces that word in the `network` of each task in a list. A registry on this machine becomes
 * one of the task's `services`. If none is found the word stays: it allows nothing, but the task
 * has the proxy, so a person is asked about each host. Returns whether any task had the word.
 */
bool registry_hosts_fill_in(const struct workspace *workspace, cJSON *tasks);
