#!/bin/sh
# Prints the mean of its arguments, rounded down.
sum=0
for number; do
	sum=$((sum + number))
done
echo $((sum / ($# + 1)))
