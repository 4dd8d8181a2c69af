"""The server, MCP, and the tokens that let callers in."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from whiteboard.cli.console import print_json, print_table, running, say, worded
from whiteboard.cli.options import Data, Json, Language, ModelName

if TYPE_CHECKING:
    from whiteboard.app import App
    from whiteboard.web.process import Listening

commands = typer.Typer()
tokens = typer.Typer(help="Make, list and revoke the tokens of the server.", no_args_is_help=True)
commands.add_typer(tokens, name="tokens")


@commands.command()
def serve(
    host: Annotated[str, Option("--host", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option("--port", min=0, max=65535, help="0 takes any free port.")] = 8000,
    demo: Annotated[
        bool, Option("--demo", help="Show a few sessions on the fictional sample. Nothing is kept.")
    ] = False,
    model: ModelName = None,
    data: Data = None,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Serve the pages and the API. Without a broker, also run cards and the scheduler."""
    with running(as_json, model=model, data=data, lang=lang) as app, ExitStack() as stack:
        from storage.errors import BadInput
        from whiteboard import logs
        from whiteboard.operations.showroom import showroom
        from whiteboard.web import process

        if demo and data not in (None, "sample"):
            raise BadInput(
                "--demo 只用示例数据，不能与 --data 同用。", "--demo shows the sample: leave out --data."
            )
        if demo:
            app = stack.enter_context(showroom(app.settings, model))
        logs.configure(app.settings)
        # A folder that is not one is refused now, rather than by the first session.
        app.source()
        process.serve(app, host, port, print_json if as_json else lambda at: _greet(app, at))


@commands.command()
def mcp(model: ModelName = None, data: Data = None, lang: Language = None, as_json: Json = False) -> None:
    """Let other agents start and read research and check figures: MCP on standard input and output."""
    # Standard output is the protocol's, which is JSON with or without the flag.
    with running(False, model=model, data=data, lang=lang) as app:
        from whiteboard import logs
        from whiteboard.web.mcp import create_server

        logs.configure(app.settings)
        create_server(app).run()


def _greet(app: "App", at: "Listening") -> None:
    from whiteboard.operations.tokens import configured

    if at.login:
        zh = f"打开下面的链接登录。其中的令牌只显示这一次，请妥善保存：\n{at.login}"
        en = f"Open this link to log in. Keep its token, which is shown only this once:\n{at.login}"
    elif configured(app):
        zh, en = "请用 WHITEBOARD_TOKEN 登录。", "Log in with WHITEBOARD_TOKEN."
    else:
        zh, en = "whiteboard tokens create 可生成新令牌。", "`whiteboard tokens create` makes a new token."
    print(
        worded(
            app.settings.lang, f"Whiteboard 已在 {at.url} 启动。\n{zh}", f"Whiteboard is at {at.url}\n{en}"
        ),
        flush=True,
    )


@tokens.command()
def create(
    name: Annotated[str | None, Argument(help="Whose it is, or what it is for.")] = None,
    read_only: Annotated[bool, Option("--read-only", help="It can read, and change nothing.")] = False,
    lang: Language = None,
    as_json: Json = False,
) -> None:
    """Make a token, and print it this once."""
    with running(as_json, lang=lang) as app:
        from whiteboard.operations import tokens as operations

        role: operations.Role = "reader" if read_only else "operator"
        made = operations.create(app, role if name is None else name, role)
        if as_json:
            return print_json(made)
        zh, en = f"令牌 {made.id} 只显示这一次：", f"Token {made.id} is shown only this once:"
        typer.echo(worded(app.settings.lang, zh, en), err=True)
        return print(made.token)


@tokens.command("list")
def list_tokens(lang: Language = None, as_json: Json = False) -> None:
    """List the tokens that were made here. WHITEBOARD_TOKEN is not one of them."""
    with running(as_json, lang=lang) as app:
        from whiteboard.operations import tokens as operations
        from whiteboard.views.board import moment

        found = operations.listed(app)
        if as_json:
            return print_json(found)
        if not found:
            return say(
                app.settings.lang,
                "还没有令牌。whiteboard tokens create 可生成一个。",
                "No token has been made.",
            )
        roles = {
            "operator": worded(app.settings.lang, "操作员", "operator"),
            "reader": worded(app.settings.lang, "只读", "read-only"),
        }
        rows = [
            [token.id, token.name, roles[token.role], moment(token.created_at), moment(token.revoked_at)]
            for token in found
        ]
        return print_table(
            worded(app.settings.lang, "编号 名称 权限 创建 撤销", "Id Name Role Made Revoked").split(), rows
        )


@tokens.command()
def revoke(
    token: Annotated[str, Argument(metavar="ID-OR-NAME")], lang: Language = None, as_json: Json = False
) -> None:
    """End a token, with its logins and its open event streams."""
    with running(as_json, lang=lang) as app:
        from whiteboard.operations import tokens as operations

        revoked = operations.revoke(app, token)
        if as_json:
            return print_json(revoked)
        return say(app.settings.lang, f"已撤销令牌 {revoked.id}。", f"Token {revoked.id} is revoked.")
