# The files and tests of the guarantees about landing.
