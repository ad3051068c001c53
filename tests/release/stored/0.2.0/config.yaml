setup: make all
