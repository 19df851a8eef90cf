#!/usr/bin/env python3
"""Prints docs/reference.md, which is made from the declarations and comments of smmforge.h."""

import re
from pathlib import Path

HEADER = Path(__file__).parents[1] / "runtime/include/smmforge.h"
LEADING_COMMENT = re.compile(r"/\*(.*?)\*/\n", re.DOTALL)
DECLARED = re.compile(r"^(?:SMMFORGE_API [^(]* |typedef \w+ )(smmforge_\w+)", re.MULTILINE)


def prose(comment: str) -> str:
    text = re.sub(r"^ \* ?", "", comment, flags=re.MULTILINE).strip().replace("*", r"\*")
    return re.sub(r"docs/(\w+)\.md", r"[\1](\1.md)", text)


def code(declarations: str) -> str:
    """Without the export macro, and with the lines that follow one moved left as far."""
    macro = "SMMFORGE_API "
    shifted = re.sub(rf"^(?:{macro}| {{{len(macro)}}}(?= *\w))", "", declarations, flags=re.M)
    return f"```c\n{shifted}\n```"


def entries(header: str) -> list[str]:
    body = header.split('extern "C" {\n#endif\n')[1].split("#ifdef __cplusplus")[0]
    return body.strip().split("\n\n")


def main() -> None:
    header = HEADER.read_text()
    preface = header[: header.index("*/")].split("\n *\n", 1)[1]
    print("# Reference\n")
    print("Made from [smmforge.h](../runtime/include/smmforge.h) by `tools/reference.py`.")
    print("The [API](api.md) page is the introduction.\n")
    print(prose(preface))
    for entry in entries(header):
        comment = LEADING_COMMENT.match(entry)
        declarations = entry[comment.end() :] if comment else entry
        print(f"\n### {', '.join(DECLARED.findall(declarations))}\n")
        if comment:
            print(f"{prose(comment[1])}\n")
        print(code(declarations))


if __name__ == "__main__":
    main()
