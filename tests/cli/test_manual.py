"""The installed manual page and completions, in man and in the real shells."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest
from helps import commands, options_of
from installing import installed, needs, run, unsanitized

BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return installed(tmp_path_factory)


@needs("man")
def test_the_manual_page_has_all_the_help_and_no_warning(prefix, project):
    env = project.env | {"PATH": f"{prefix}/bin:/usr/bin", "MANWIDTH": "200", "LC_ALL": "C.UTF-8"}
    page = run("man", "--warnings=w", "benchdb", env=env)
    assert page.stderr == ""
    text = " ".join(page.stdout.split())
    for name in commands():
        for line in project.run(name, "--help").stdout.splitlines():
            if not line.endswith(":") and "--format" not in line:
                assert " ".join(line.removeprefix("usage:").split()) in text


class Terminal:
    """An interactive shell. Tab completes the line, and ^T then prints it."""

    def __init__(self, command, setup, project, env):
        self.master, slave = pty.openpty()
        self.child = subprocess.Popen(
            ["setsid", "--ctty", *command],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            cwd=project.path,
            env=env | {"TERM": "dumb"},
        )
        os.close(slave)
        self.type(f"source {project.write('../setup', setup)}\n", "READY(.*)READY")

    def type(self, keys, answer):
        os.write(self.master, keys.encode())
        seen = ""
        while not (found := re.search(answer, seen, re.S)):
            assert select.select([self.master], [], [], 120)[0], seen
            seen += os.read(self.master, 65536).decode()
        return found[1]

    def complete(self, line):
        return self.type(f"{line}\t\x14", "<<(.*)>>").rstrip()

    def close(self):
        self.child.kill()
        self.child.wait()
        os.close(self.master)


class Fish:
    def __init__(self, project, env):
        self.options = {"cwd": project.path, "env": env}

    def complete(self, line):
        out = run("fish", "-c", "complete -C $argv[1] --escape", line, **self.options).stdout
        start, _, word = line.rpartition(" ")
        # It offers near misses too, which its editor puts aside if any word begins alike.
        offers = [offer.split("\t")[0] for offer in out.splitlines()]
        return f"{start} {os.path.commonprefix([o for o in offers if o.startswith(word)]) or word}"

    def close(self):
        pass


BASH_SETUP = """
show() { echo "<<$READLINE_LINE>>"; READLINE_LINE=; }
bind -x '"\\C-t": show'
PS1='READY READY'
"""
ZSH_SETUP = """
autoload -U compinit && compinit -u -D
unsetopt auto_list
show() { print -r "<<$BUFFER>>"; BUFFER=; }
zle -N show && bindkey -e && bindkey '^T' show
PS1='READY READY'
"""


def start(name, prefix, project):
    env = project.env | {"XDG_DATA_DIRS": f"{prefix}/share", "PATH": f"{prefix}/bin:/usr/bin:/bin"}
    if name == "fish":
        # Or it would start reading every manual page on the machine, in the background.
        (project.path.parent / ".local/share/fish/generated_completions").mkdir(parents=True)
        return Fish(project, env)
    if name == "zsh":
        setup = f"fpath=({prefix}/share/zsh/site-functions $fpath)" + ZSH_SETUP
        return Terminal(["zsh", "-f"], setup, project, env)
    script = prefix / "share/bash-completion/completions/benchdb"
    if name == "bash-completion" and not BASH_COMPLETION.exists():
        pytest.skip("needs bash-completion")
    setup = f"source {script if name == 'bash' else BASH_COMPLETION}" + BASH_SETUP
    return Terminal(["bash", "--norc"], setup, project, env)


LINES = {
    "inge": "ingest",
    "--vers": "--version",
    "help calib": "help calibrate",
    "compare --any-h": "compare --any-hardware",
    "ingest --any-h": "ingest --any-h",
    "compare --format ju": "compare --format junit",
    "compare --format=ju": "compare --format=junit",
    "ingest --format ju": "ingest --format ju",
    "ingest --input-format hyp": "ingest --input-format hyperfine",
    "ingest --mode p": "ingest --mode partial",
    "compare --baseline top": "compare --baseline topic/one",
    "ingest --strict res": "ingest --strict results.json",
    "ingest my": "ingest my\\ file.json",
    "export -o res": "export -o results.json",
    "record --model res": "record --model res",
    "run fio --directory r": "run fio --directory runs/",
    "run specs cpus": "run specs cpustream",
    "fleet fr": "fleet freeze",
    "fleet --since 30d fr": "fleet --since 30d freeze",
    "fleet check fr": "fleet check fr",
    "time -- sha256su": "time -- sha256sum",
    "time -- cat res": "time -- cat results.json",
}


@unsanitized
@pytest.mark.parametrize(
    "name",
    [
        "bash",
        "bash-completion",
        pytest.param("zsh", marks=needs("zsh")),
        pytest.param("fish", marks=needs("fish")),
    ],
)
def test_a_shell_completes(prefix, repo, name):
    for file in ("results.json", "my file.json", "runs/a"):
        repo.write(file, "")
    repo.git("branch", "topic/one")
    repo.git("branch", "$(touch${IFS}ran)")
    shell = start(name, prefix, repo)
    try:
        completed = {line: shell.complete(f"benchdb {line}")[len("benchdb ") :] for line in LINES}
    finally:
        shell.close()
    assert completed == LINES
    assert not (repo.path / "ran").exists()


@needs("fish")
def test_every_option_is_offered(prefix, project):
    share = prefix / "share"
    scripts = {
        "bash": f"source {share}/bash-completion/completions/benchdb; for name; do "
        'COMP_WORDS=(benchdb $name --) COMP_CWORD=2; _benchdb; echo "${COMPREPLY[@]}"; done',
        "fish": f"source {share}/fish/vendor_completions.d/benchdb.fish; for name in $argv[2..]; "
        'echo (complete -C "benchdb $name --" | string split -f1 \\t); end',
    }
    wanted = [{flag for flag in options_of(name) if flag[1] == "-"} for name in commands()]
    for shell, script in scripts.items():
        out = run(shell, "-c", script, "zero", *commands(), env=project.env).stdout
        assert [set(line.split()) for line in out.splitlines()] == wanted
