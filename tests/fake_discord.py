"""Discord's REST API and gateway on loopback, with the documented limits enforced.

As a script, `fake_discord.py URL ARGUMENTS...` runs the real command against a fake at URL.
"""

import asyncio
import itertools
import json
import re
import sys
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

import discord
import yarl
from aiohttp import WSMsgType, web

TOKEN = "a-bot-token-that-must-stay-secret"
BOT, GUILD, CHANNEL, OWNER = 11, 22, 33, 44
MESSAGE_CONTENT = 1 << 15
NOW = "2026-01-01T00:00:00+00:00"
GRANTED = (
    "view_channel send_messages read_message_history manage_webhooks manage_messages "
    "create_public_threads send_messages_in_threads"
).split()


def aim_at(url, assign=setattr):
    """Point discord.py at the fake."""
    assign(discord.http.Route, "BASE", url)
    assign(discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", yarl.URL(f"ws{url[4:]}/gateway"))
    original = discord.state.ConnectionState.__init__

    def without_waiting_for_more_guilds(self, **options):
        original(self, **options | {"guild_ready_timeout": 0.2})

    assign(discord.state.ConnectionState, "__init__", without_waiting_for_more_guilds)


class RefusalError(Exception):
    def __init__(self, status, code=0, message="refused", **more):
        self.status, self.body = status, {"code": code, "message": message, **more}


def rate_limit(seconds=0.05):
    return RefusalError(429, 0, "You are being rate limited.", retry_after=seconds)


@dataclass
class Post:
    id: int
    place: int
    author: dict
    content: str
    webhook: int | None = None
    avatar: str | None = None
    versions: list = field(default_factory=list)

    @property
    def name(self):
        return self.author["username"]

    def as_json(self):
        return {
            "id": str(self.id),
            "channel_id": str(self.place),
            "guild_id": str(GUILD),
            "author": self.author,
            "content": self.content,
            "timestamp": NOW,
            "edited_timestamp": None,
            "type": 0,
            **dict.fromkeys(["tts", "mention_everyone", "pinned"], False),
            **{key: [] for key in ("mentions", "mention_roles", "attachments", "embeds")},
        } | ({"webhook_id": str(self.webhook)} if self.webhook else {})


def user(number, name, bot=False):
    return {"id": str(number), "username": name, "discriminator": "0", "avatar": None, "bot": bot}


def member(who, **more):
    return {"user": who, "roles": [], "joined_at": NOW, "flags": 0, **more}


def bits(names):
    return str(discord.Permissions(**dict.fromkeys(names, True)).value)


class FakeDiscord:
    """`before` and `after` see each request as (method, path, body), and may block or refuse."""

    def __init__(self):
        self.me = user(BOT, "Disputa", bot=True)
        self.granted = set(GRANTED)
        self.content_intent = True
        self.blocked_word = None
        self.before = self.after = lambda method, path, body: None
        self.messages, self.webhooks, self.threads, self.answers = {}, {}, {}, {}
        self.commands, self.pings, self.faults, self.identifies = [], [], [], []
        self.heartbeats = self.resumes = 0
        self.heartbeat_interval = 40_000
        self.webhook_limit = None
        """Real Discord allows about (5, 2): five requests in two seconds."""
        self._uses = defaultdict(deque)
        self._ids, self._sequence = itertools.count(1 << 40), itertools.count(1)
        self._socket = None
        self._loop = asyncio.new_event_loop()

    def __enter__(self):
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._call(self._start())
        return self

    def __exit__(self, *error):
        self._call(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def posts(self, place=CHANNEL):
        """What the bot and its webhooks have left there."""
        everything = list(self.messages.values())
        return [post for post in everything if post.place == place and post.author["bot"]]

    def say(self, name, text, place=CHANNEL):
        post = Post(next(self._ids), place, user(sum(name.encode()), name), text)
        self.messages[post.id] = post
        hidden = {} if self.identifies[-1] & MESSAGE_CONTENT else {"content": ""}
        self._call(self._dispatch("MESSAGE_CREATE", post.as_json() | hidden))

    def command(self, name, *, manager=True, who=OWNER, place=CHANNEL, **options):
        """Use a slash command. The bot's answer appears in `answers`, under the id returned."""
        number = next(self._ids)
        given = [{"name": key, "type": 3, "value": value} for key, value in options.items()]
        data = {"id": "1", "name": name, "type": 1, "guild_id": str(GUILD), "options": given}
        interaction = {
            "id": str(number),
            "application_id": str(BOT),
            "type": 2,
            "token": "interaction-token",
            "version": 1,
            "guild_id": str(GUILD),
            "channel": {"id": str(place)} if place == CHANNEL else self._channel(place),
            "attachment_size_limit": 0,
            "member": member(user(who, "Pat"), permissions=bits(["manage_channels"] * manager)),
            "data": data,
        }
        self._call(self._dispatch("INTERACTION_CREATE", interaction))
        return number

    def drop_gateway(self):
        self._call(self._socket.close(code=4000))

    def ready_again(self):
        self._call(self._ready())

    def _call(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self):
        app = web.Application()
        app.router.add_get("/gateway", self._gateway)
        app.router.add_route("*", "/{path:.*}", self._rest)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": self.heartbeat_interval}})
        async for frame in socket:
            sent = json.loads(frame.data) if frame.type is WSMsgType.TEXT else {"op": None}
            if sent["op"] == 1:
                self.heartbeats += 1
                await socket.send_json({"op": 11})
            elif sent["op"] == 2:
                self.identifies.append(sent["d"]["intents"])
                if sent["d"]["intents"] & MESSAGE_CONTENT and not self.content_intent:
                    await socket.close(code=4014)
                else:
                    self._socket = socket
                    await self._ready()
            elif sent["op"] == 6:
                self._socket = socket
                await self._dispatch("RESUMED", {})
                self.resumes += 1
        return socket

    async def _dispatch(self, name, data):
        if self._socket is not None and not self._socket.closed:
            await self._socket.send_json({"op": 0, "t": name, "s": next(self._sequence), "d": data})

    async def _ready(self):
        ready = {
            "user": self.me,
            "guilds": [{"id": str(GUILD), "unavailable": True}],
            "session_id": "session",
            "resume_gateway_url": f"ws{self.url[4:]}/gateway",
            "application": {"id": str(BOT), "flags": 0},
        }
        guild = {
            "id": str(GUILD),
            "name": "Club",
            "owner_id": str(OWNER),
            "unavailable": False,
            "member_count": 2,
            "roles": [{"id": str(GUILD), "name": "@everyone", "permissions": bits(self.granted)}],
            "members": [member(self.me)],
            "channels": [self._channel(CHANNEL)],
        }
        await self._dispatch("READY", ready)
        await self._dispatch("GUILD_CREATE", guild)

    def _channel(self, number):
        return {"id": str(number), "type": 0, "name": "debates", "position": 0}

    async def _rest(self, request):
        body = await request.json() if request.can_read_body else {}
        seen = (request.method, request.path, body)
        status, headers = 200, {"Content-Type": "application/json", "Via": "1.1 fake"}
        try:
            await asyncio.to_thread(self.before, *seen)
            result = await self._route(request, body)
            await asyncio.to_thread(self.after, *seen)
        except RefusalError as refusal:
            status, result = refusal.status, refusal.body
        if result is None:
            return web.Response(status=204)
        return web.Response(status=status, body=json.dumps(result).encode(), headers=headers)

    async def _route(self, request, body):
        method, path, query = request.method, request.path, request.query
        if found := re.fullmatch(r"/webhooks/(\d+)/([^/]+)(?:/messages/(\d+))?", path):
            return await self._by_webhook(method, int(found[1]), found[2], found[3], query, body)
        if found := re.fullmatch(r"/interactions/(\d+)/[^/]+/callback", path):
            self._check(body["data"])
            self.answers[int(found[1])] = body["data"]["content"]
            return {"interaction": {"id": found[1], "type": 2}}
        if request.headers.get("Authorization") != f"Bot {TOKEN}":
            raise RefusalError(401, 0, "401: Unauthorized")
        if found := re.fullmatch(r"/channels/(\d+)/(\w+)(?:/(\d+))?", path):
            return await self._in_channel(method, int(found[1]), found[2], found[3], query, body)
        if path == "/users/@me":
            return self.me
        if path == "/oauth2/applications/@me":
            blank = ["description", "icon", "bot_public", "bot_require_code_grant", "verify_key"]
            return dict.fromkeys(blank) | {"id": str(BOT), "name": "Disputa", "owner": self.me}
        if path == f"/applications/{BOT}/guilds/{GUILD}/commands":
            self.commands = body
            return [each | {"id": "1", "application_id": str(BOT)} for each in body]
        self.faults.append(f"no route for {method} {path}")
        raise RefusalError(404)

    async def _in_channel(self, method, place, kind, message, query, body):
        if place != CHANNEL and place not in self.threads:
            raise RefusalError(404, 10003, "Unknown Channel")
        self._require("view_channel")
        if kind == "webhooks":
            return self._webhooks(method, body)
        if kind == "threads":
            return self._new_thread(body)
        if message:
            post = self._find(message, place)
            if method == "GET":
                return post.as_json()
            if post.webhook and method == "PATCH":
                raise RefusalError(403, 50005, "Cannot edit a message authored by another user")
            if post.webhook:
                self._require("manage_messages")
            return self._change(method, post, body)
        if method == "POST":
            self._require("send_messages" if place == CHANNEL else "send_messages_in_threads")
            return await self._create(Post(next(self._ids), place, self.me, self._check(body)))
        self._require("read_message_history")
        here = [post.as_json() for post in list(self.messages.values()) if post.place == place]
        limit = int(query["limit"])
        if "after" in query:
            return [each for each in here if int(each["id"]) > int(query["after"])][:limit][::-1]
        return here[::-1][:limit]

    def _webhooks(self, method, body):
        self._require("manage_webhooks")
        if method == "GET":
            return list(self.webhooks.values())
        if len(self.webhooks) >= 15:
            raise RefusalError(400, 30007, "Maximum number of webhooks reached (15)")
        self._check_name(body["name"])
        number = next(self._ids)
        self.webhooks[number] = {
            "id": str(number),
            "type": 1,
            "token": f"webhook-secret-{number}",
            "user": self.me,
            "channel_id": str(CHANNEL),
            "guild_id": str(GUILD),
        }
        return self.webhooks[number]

    def _new_thread(self, body):
        self._require("create_public_threads")
        if not 1 <= len(body["name"]) <= 100:
            raise self._fault(50035, "Invalid thread name")
        number = next(self._ids)
        self.threads[number] = body["name"]
        metadata = {"archived": False, "auto_archive_duration": 1440, "archive_timestamp": NOW}
        return self._channel(number) | {
            "type": 11,
            "parent_id": str(CHANNEL),
            "owner_id": str(BOT),
            "message_count": 0,
            "member_count": 1,
            "thread_metadata": metadata,
        }

    async def _by_webhook(self, method, webhook, token, message, query, body):
        if self.webhooks.get(webhook, {}).get("token") != token:
            raise RefusalError(404, 10015, "Unknown Webhook")
        self._count_use(webhook)
        place = int(query.get("thread_id", CHANNEL))
        if place != CHANNEL and place not in self.threads:
            raise RefusalError(404, 10003, "Unknown Channel")
        if message:
            post = self._find(message, place)
            if post.webhook != webhook:
                raise RefusalError(404, 10008, "Unknown Message")
            return self._change(method, post, body)
        self._check_name(body["username"])
        if len(body.get("avatar_url", "")) > 2048:
            raise RefusalError(400, 50035, "Invalid Form Body")
        author = user(webhook, body["username"], bot=True)
        post = Post(
            next(self._ids), place, author, self._check(body), webhook, body.get("avatar_url")
        )
        created = await self._create(post)
        return created if query.get("wait") in ("1", "true") else None

    def _count_use(self, webhook):
        if self.webhook_limit:
            (most, seconds), uses, now = self.webhook_limit, self._uses[webhook], time.monotonic()
            while uses and uses[0] <= now - seconds:
                uses.popleft()
            if len(uses) >= most:
                raise rate_limit(uses[0] + seconds - now)
            uses.append(now)

    async def _create(self, post):
        post.versions.append(post.content)
        self.messages[post.id] = post
        await self._dispatch("MESSAGE_CREATE", post.as_json())
        return post.as_json()

    def _change(self, method, post, body):
        if method == "DELETE":
            del self.messages[post.id]
            return None
        post.content = self._check(body)
        post.versions.append(post.content)
        return post.as_json()

    def _find(self, message, place):
        post = self.messages.get(int(message))
        if post is None or post.place != place:
            raise RefusalError(404, 10008, "Unknown Message")
        return post

    def _require(self, permission):
        if permission not in self.granted:
            raise RefusalError(403, 50013, "Missing Permissions")

    def _check(self, body):
        text = (body.get("content") or "").strip()
        if not text:
            raise self._fault(50006, "Cannot send an empty message")
        if len(body["content"]) > 2000:
            raise self._fault(50035, "Must be 2000 or fewer in length.")
        if self.blocked_word and self.blocked_word in text:
            raise RefusalError(400, 200000, "Message was blocked by automatic moderation")
        if body.get("allowed_mentions") != {"parse": []}:
            self.pings += re.findall(r"@everyone|@here|<@[!&]?\d+>", text)
        return text

    def _check_name(self, name):
        if not 1 <= len(name) <= 80 or re.search("clyde|discord", name, re.IGNORECASE):
            raise self._fault(50035, "Invalid username")

    def _fault(self, code, message):
        """A request that a correct client never makes."""
        self.faults.append(message)
        return RefusalError(400, code, message)


if __name__ == "__main__":
    from disputa.cli.main import main

    aim_at(sys.argv.pop(1))
    main()
