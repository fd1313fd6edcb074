"""`igds-server keys`: the daemon's own key, and the clients that it lets in."""

from typing import Annotated, Literal

import typer

from igds.errors import IgdsError
from igds.output import print_json, say
from igds.program import Json

app = typer.Typer(
    help="Make the daemon's key; allow, list and revoke clients.", no_args_is_help=True
)


@app.command()
def make(
    replace: Annotated[
        bool, typer.Option("--replace", help="Make a new one, which every client must then allow.")
    ] = False,
) -> None:
    """Print the daemon's public key, making it if there is none."""
    from igds.keys import own_key

    say(own_key("server", replace=replace).public)


@app.command()
def allow(
    name: Annotated[str, typer.Argument(help="Who holds the key, for the audit log.")],
    key: Annotated[str, typer.Argument(help="As `igds keys make` prints it.")],
    rights: Annotated[
        Literal["search", "records", "enrol"],
        typer.Option(help="May search, may also read records, or may also enrol."),
    ] = "search",
) -> None:
    """Let a client in, or change its rights. No restart is needed."""
    from igds.keys import parse_key
    from igds_server.audit import Audit
    from igds_server.daemon.access import OWNER, Allowed, Grant, allowed_keys

    key = parse_key(key)
    if name == OWNER or not name.strip() or not name.isprintable():
        raise IgdsError("choose another name for this key")
    with allowed_keys().editing() as grants:
        for caller in Allowed().callers():
            if (caller.name == name) != (caller.key == key):
                raise IgdsError(
                    f"{caller.name} already has {'this' if caller.key == key else 'a'} key"
                )
        grants[name] = Grant(key, rights)
        Audit("").write_local("allow", name=name, allowed=key, rights=rights)
    say(f"Allowed {name}, with the right '{rights}'.")


@app.command("list")
def list_(as_json: Json = False) -> None:
    """List the clients that may come in."""
    from igds_server.daemon.access import Allowed

    for caller in Allowed().callers():
        if as_json:
            print_json(caller._asdict())
        else:
            say(f"{caller.key}  {caller.rights:<7}  {caller.name}")


@app.command()
def revoke(name: Annotated[str, typer.Argument(help="A name or a key.")]) -> None:
    """Shut a client out, from its very next request."""
    from igds_server.audit import Audit
    from igds_server.daemon.access import OWNER, allowed_keys

    if name == OWNER:
        raise IgdsError("that is this account's own key; `igds keys make --replace` retires it")
    with allowed_keys().editing() as grants:
        holder = next((who for who, grant in grants.items() if name in (who, grant.key)), None)
        if holder is None:
            raise IgdsError(f"no allowed key is called {name}; see `igds-server keys list`")
        revoked = grants.pop(holder)
    # Afterwards, because a log that can't be written must not keep a key alive.
    Audit("").write_local("revoke", name=holder, revoked=revoked.key)
    say(f"Revoked {holder}.")
