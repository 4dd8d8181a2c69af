"""The command that probes sources, models and services."""

import sys

import typer

from whiteboard.cli.console import print_json, running, say, worded
from whiteboard.cli.options import Data, Json, Language, ModelName
from whiteboard.views.printable import printable

commands = typer.Typer()

_MARKS = {
    "zh": {"ok": "[正常]", "lacking": "[未设]", "degraded": "[注意]", "failed": "[失败]"},
    "en": {"ok": "[ok]      ", "lacking": "[lacking] ", "degraded": "[degraded]", "failed": "[FAILED]  "},
}


@commands.command()
def doctor(data: Data = None, model: ModelName = None, lang: Language = None, as_json: Json = False) -> None:
    """Probe the data, models and services that the settings name, and say what to do."""
    with running(as_json, data=data, model=model, lang=lang) as app:
        from whiteboard.operations.doctor import examine

        language = app.settings.lang
        print(worded(language, "正在检查……", "Probing..."), file=sys.stderr)
        findings = examine(app)
    failed = sum(finding.status == "failed" for finding in findings)
    if as_json:
        checks = [
            {
                "name": finding.name,
                "status": finding.status,
                "detail": finding.detail[language],
                "advice": finding.advice[language],
            }
            for finding in findings
        ]
        print_json({"ok": not failed, "checks": checks})
    else:
        for finding in findings:
            lines = finding.detail[language].splitlines()
            beside = lines.pop() if len(lines) == 1 else ""
            if advice := finding.advice[language]:
                lines.append(f"→ {advice}")
            head = f"{_MARKS[language][finding.status]} {finding.title[language]}  {beside}".rstrip()
            print(printable("\n    ".join([head, *lines])))
        if failed:
            say(language, f"\n{failed} 项失败。", f"\n{failed} failed.")
        else:
            say(language, "\n已设置的必需项都可用。", "\nEverything that is set up and needed works.")
    if failed:
        raise typer.Exit(1)
