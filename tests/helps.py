"""The commands and their options, as the help lists them."""

import functools
import re
import subprocess

from support import BENCHDB


@functools.cache
def help_of(*command):
    return subprocess.check_output([BENCHDB, *command, "--help"], text=True)


def commands():
    return re.findall(r"^  ([a-z-]+)  ", help_of().split("exit status")[0], re.M)


def options_of(command):
    rows = re.findall(r"^  (?:(-\w), )?(--[\w-]+) ", help_of(command), re.M)
    return {flag for row in rows for flag in row if flag}
