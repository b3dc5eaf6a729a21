"""Runs the examples in README.md, docs/*.md and the comments of examples/*.mlir.

Each page gets a scratch folder with a copy of examples/, and its blocks are taken in order.

- An `mlir` block that holds `func.func` is a whole program, and must compile. If its first line
  is a comment like `// model.mlir`, it is saved under that name for the commands that follow.
- In an `sh` block, each `skerry` or `skerry-opt` command must succeed. It is run up to any `|`.
- In a `console` block such a command follows `$ `, and must print the lines below it, where `...`
  stands for any text. It must fail if and only if those lines hold `error:`.
- A block right below the line `<!-- not run -->` is left out, as is every other kind of block.

Links between pages must lead to a file, and to a heading in it.
"""

import os
import re
import shutil
import subprocess
import textwrap

import pytest
from reference import BUILD, ROOT

PAGES = sorted(ROOT.glob("*.md")) + sorted(ROOT.glob("docs/*.md"))
BLOCK = re.compile(r"(<!-- not run -->\s*)?^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:build/release/bin/)?(skerry(?:-opt)? [^|]*)")


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return tmp_path


def check_command(line, folder, shown=""):
    command = COMMAND.match(line)
    if not command:
        return
    done = subprocess.run(
        ["bash", "-c", command[1]],
        cwd=folder,
        env=os.environ | {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    report = f"{line}\n{done.stdout}"
    assert done.returncode == int("error:" in shown), report
    if shown.strip() and "|" not in line:
        pattern = ".*".join(re.escape(part.strip()) for part in shown.split("..."))
        assert re.fullmatch(pattern, done.stdout.strip(), re.DOTALL), report


def check_block(language, text, folder):
    if language == "mlir" and "func.func" in text:
        named = re.match(r"// ([\w-]+\.mlir)\b", text)
        name = named[1] if named else "unnamed.mlir"
        (folder / name).write_text(text, encoding="utf-8")
        check_command(f"skerry compile {name} --verify-each", folder)
    elif language == "sh":
        for line in text.replace("\\\n", " ").splitlines():
            check_command(line, folder)
    elif language == "console":
        for step in re.split(r"^\$ ", text.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
            line, _, shown = step.partition("\n")
            check_command(line, folder, shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, folder):
    for left_out, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if not left_out:
            check_block(language, textwrap.dedent(text), folder)


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.mlir")), ids=lambda path: path.name)
def test_example(path, folder):
    check_command(f"skerry compile examples/{path.name} --verify-each", folder)
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("//   "):
            check_command(line.lstrip("/ "), folder)


def get_prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"`[^`\n]*`", "", get_prose(page))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), f"{page.name} links to {path}"
        if anchor:
            headings = re.findall(r"^#+ (.*)", get_prose(target).lower(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert anchor in anchors, f"{page.name} links to {path}#{anchor}"
