#!/bin/sh
# Checks mean.sh. With PACE=0.2 it pauses after each case, so that there is time to watch.
failed=0
while read -r wanted numbers; do
	got=$(echo "$numbers" | xargs sh mean.sh)
	if [ "$got" = "$wanted" ]; then
		echo "ok    mean $numbers = $got"
	else
		echo "wrong mean $numbers = $got, not $wanted"
		failed=$((failed + 1))
	fi
	sleep "${PACE:-0}"
done <<EOF
0 0 0
2 1 2 3
5 5
15 10 20
25 10 20 30 40
0 -4 4
3 3 4
100 100 100 100
EOF
echo "$((8 - failed)) of 8 are right."
[ "$failed" = 0 ]
