"""The connection to Discord, from login to a clean stop."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any

import discord

from disputa.discord.access import BAD_TOKEN, NO_INTENT, Access, find_channel, invitation
from disputa.discord.commands import Commands
from disputa.discord.ledger import Ledger
from disputa.discord.log import DISCORD_ERRORS, log, reason, reporting_warnings
from disputa.discord.place import NO_MENTIONS
from disputa.discord.venue import Venue
from disputa.errors import DisputaError, Stopped
from disputa.locks import driving
from disputa.options.settings import Settings
from disputa.records.events import Emit, Notice
from disputa.runs.starting import start_chat

_AUTHENTICATION_FAILED = 4004
_WATCH_SECONDS = 0.1


def talk(settings: Settings, access: Access, report: Emit, stop: threading.Event) -> None:
    """Until the chat has had its turns. Once `stop` is set, this raises `Stopped`."""

    async def serve(*, reads: bool) -> None:
        async with Bot(settings, access, ledger, report, reads=reads) as bot:
            await _race(bot.host(), bot.stay_connected(), _watch(stop))

    # Tidying the channel comes before the run takes its own lock, and must not meet a live bot.
    with (
        driving(settings.home, f"{access.run_id}-bot", "This channel's bot"),
        Ledger(settings.home, access.channel_id) as ledger,
        reporting_warnings(report, access.token),
    ):
        try:
            asyncio.run(serve(reads=True))
        except discord.PrivilegedIntentsRequired:
            log.warning(NO_INTENT)
            asyncio.run(serve(reads=False))


class Bot(discord.Client):
    def __init__(
        self, settings: Settings, access: Access, ledger: Ledger, report: Emit, *, reads: bool
    ) -> None:
        # With no cache of messages or members, memory does not grow with the server's traffic.
        super().__init__(
            intents=discord.Intents(guilds=True, guild_messages=True, message_content=reads),
            allowed_mentions=NO_MENTIONS,
            max_messages=None,
            member_cache_flags=discord.MemberCacheFlags.none(),
        )
        self._settings, self._access, self._ledger = settings, access, ledger
        self._report = report
        self._venue: Venue | None = None

    async def stay_connected(self) -> None:
        try:
            await self.start(self._access.token)
        except discord.LoginFailure:
            raise DisputaError(BAD_TOKEN) from None
        except discord.ConnectionClosed as error:
            if error.code == _AUTHENTICATION_FAILED:
                raise DisputaError(BAD_TOKEN) from None
            raise DisputaError(f"Discord closed the connection with code {error.code}.") from None
        except DISCORD_ERRORS as error:
            raise DisputaError(_unreachable(reason(error))) from None
        except AttributeError:
            # discord.py trips over its missing socket when the very first connection fails.
            if self.ws is not None:
                raise
            raise DisputaError(_unreachable("no answer from the gateway")) from None

    async def host(self) -> None:
        """Not in `on_ready`, which fires again after a reconnection."""
        await self.wait_until_ready()
        channel = find_channel(self, self._access.channel_id)
        driver = await asyncio.to_thread(start_chat, self._settings, run_id=self._access.run_id)
        venue = self._venue = Venue(self, channel, driver, self._ledger, self._report)
        try:
            commands = Commands(self, venue, anyone_steers=self._access.anyone_steers)
            await commands.sync(guild=channel.guild)
        except DISCORD_ERRORS as error:
            log.warning(
                f"The slash commands could not be registered: {reason(error)}. If the bot lacks "
                f"the applications.commands scope, invite it again with {invitation(self)}"
            )
        self._report(Notice(text=f"Talking in #{channel.name}, as run {driver.id}."))
        await venue.run()

    async def on_message(self, message: discord.Message) -> None:
        if self._venue:
            self._venue.hear(message)

    async def on_resumed(self) -> None:
        self._report(Notice(text="The connection to Discord dropped, and is back."))


def _unreachable(why: str) -> str:
    return f"Cannot reach Discord ({why}). Check the network, and start again."


async def _watch(stop: threading.Event) -> None:
    while not stop.is_set():
        await asyncio.sleep(_WATCH_SECONDS)
    raise Stopped("Stopped.")


async def _race(*jobs: Coroutine[Any, Any, None]) -> None:
    """The first to end decides. The others are wound up in order, each before the next."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
    next(task for task in tasks if task in done).result()
