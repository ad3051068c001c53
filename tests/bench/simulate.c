/* Finish times on simulated plans, as ratios to their lower bound: simulate SEED */
#include "tests/engine/simulation.h"

#include <stdio.h>

#define GRAPHS 500

static double mean_ratio(struct scenario scenario)
{
	double sum = 0;

	for (int i = 0; i < GRAPHS; i++, scenario.seed++) {
		const struct simulated result = simulate(&scenario);
		if (result.fault)
			g_error("%s", result.fault);
		sum += (double)result.finish / (double)result.bound;
	}
	return sum / GRAPHS;
}

int main(int argc, char **argv)
{
	static const int sizes[] = { 6, 30, 60 };
	const guint32 seed = argc > 1 ? (guint32)g_ascii_strtoull(argv[1], NULL, 10) : 0;

	printf("Mean finish time over its lower bound, %d graphs a row\n", GRAPHS);
	printf("%5s %5s  %-16s %s\n%11s  %-7s %-8s %-7s %s\n", "tasks", "lanes", "tiers to 49152",
	       "all eight tiers", "", "ours", "FIFO", "ours", "FIFO");
	for (int lanes = 2; lanes <= 6; lanes += 4) {
		for (size_t i = 0; i < COUNT(sizes); i++) {
			printf("%5d %5d", sizes[i], lanes);
			for (int tiers = 5; tiers <= 8; tiers += 3)
				printf("  %-7.3f %-7.3f",
				       mean_ratio((struct scenario){ seed, sizes[i], tiers, lanes,
								     .policy = POLICY_OURS }),
				       mean_ratio((struct scenario){ seed, sizes[i], tiers, lanes,
								     .policy = POLICY_FIFO }));
			printf("\n");
		}
	}
	return 0;
}
