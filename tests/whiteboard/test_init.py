import stat
import tomllib

from typer.testing import CliRunner

from storage.market.sources import DEMO_AS_OF, DEMO_CODE
from tests.scripted import Scripted
from whiteboard.cli.main import cli


def init(answers, *flags):
    return CliRunner().invoke(cli, ["init", "--lang", "en", *flags], input=answers, catch_exceptions=False)


def test_answers_alone_lead_to_a_session_and_the_key_stays_in_the_config(home, run):
    with Scripted() as server:
        assert init(f"99\n9\nscripted\n{server.url}\nsk-very-secret\n").exit_code == 0
        assert run("research", DEMO_CODE, "--as-of", DEMO_AS_OF, "--json")["status"] == "completed"
    assert "sk-very-secret" in str(server.requests[-1].headers)
    assert stat.S_IMODE((home / "config.toml").stat().st_mode) == 0o600
    holders = [
        path.name for path in home.rglob("*") if path.is_file() and b"sk-very-secret" in path.read_bytes()
    ]
    assert holders == ["config.toml"]


def test_a_refused_key_changes_nothing(home):
    with Scripted(lambda request: (401, {"error": {"message": "bad key"}})) as server:
        result = init("sk-wrong\n", "--model", "deepseek/scripted", "--api-base", server.url)
    assert (result.exit_code, len(server.requests)) == (1, 1)
    assert not (home / "config.toml").exists()


def test_what_the_config_already_says_is_kept(home):
    home.mkdir()
    (home / "config.toml").write_text('# 我的设置\nmax_depth = 2\n\n[models]\njudge = "rules"\n', "utf-8")
    assert init("10\n").exit_code == 0
    text = (home / "config.toml").read_text("utf-8")
    assert tomllib.loads(text) == {"max_depth": 2, "model": "rules", "models": {"judge": "rules"}}
    assert "# 我的设置" in text


def test_with_no_one_to_answer_it_says_so():
    result = init("")
    assert (result.exit_code, "Nothing was changed" in result.stderr) == (2, True)


def test_a_runner_that_the_config_names_can_be_made_the_default(home):
    home.mkdir()
    (home / "config.toml").write_text('[runners.lab]\nurl = "http://127.0.0.1"\ntoken = "secret"\n')
    assert init("", "--model", "runner/other", "--no-probe").exit_code == 2
    assert init("", "--model", "runner/lab", "--no-probe").exit_code == 0
    assert tomllib.loads((home / "config.toml").read_text())["model"] == "runner/lab"
