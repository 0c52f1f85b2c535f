#!/bin/sh
# Prints the Python that has pytest: the system's, where the package manager put it, or the user's.
for python in /usr/bin/python3 python3; do
    if "$python" -c 'import pytest' 2> /dev/null; then
        echo "$python"
        exit 0
    fi
done
echo "pytest is missing: run 'make setup test'." >&2
echo false
