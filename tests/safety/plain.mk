# More files of the core.
