"""A real SMTP server on loopback that can be told to misbehave."""

import asyncio
import email
import email.policy
import ssl
import threading
from base64 import b64decode
from collections import defaultdict
from dataclasses import dataclass

import pytest
import trustme
from aiosmtpd.smtp import SMTP, AuthResult

USER, PASSWORD, TOKEN = "reports@example.com", "hünter2 secret", "ya29." + "t" * 500


@dataclass
class Received:
    sender: str
    recipients: list[str]
    content: bytes
    encrypted: bool
    user: str | None

    @property
    def message(self):
        return email.message_from_bytes(self.content, policy=email.policy.default)

    @property
    def text(self):
        return self.message.get_body(["plain"]).get_content()

    @property
    def html(self):
        return self.message.get_body(["html"]).get_content()

    @property
    def attachments(self):
        parts = self.message.iter_attachments()
        return {part.get_filename(): part.get_payload(decode=True) for part in parts}

    @property
    def pdf(self):
        (content,) = (v for name, v in self.attachments.items() if name.endswith(".pdf"))
        return content


class Session(SMTP):
    """`faults[step]` lists what to do the next times: a reply, "drop", "stall" or a function."""

    async def misbehaves(self, step):
        server = self.event_handler
        server.steps.append(step)
        if not server.faults[step]:
            return False
        fault = server.faults[step].pop(0)
        if callable(fault):
            return bool(fault())
        if fault == "drop":
            self.transport.abort()
        elif fault == "stall":
            await asyncio.Event().wait()
        elif fault == "trickle":
            while True:
                await self.push("250-still here")
                await asyncio.sleep(0.02)
        else:
            await self.push(fault)
        return True

    async def push(self, status):
        if status[:13] == "220 localhost" and await self.misbehaves("CONNECT"):
            return
        if status == "250 queued" and await self.misbehaves("QUEUED"):
            return
        await super().push(status)
        if status[:3] == "354":
            await self.misbehaves("BODY")


def _with_faults(command):
    async def handle(self, argument):
        address = argument.partition("<")[2].rstrip(">") if command == "RCPT" else None
        if await self.misbehaves(command) or (address and await self.misbehaves(address)):
            return
        await getattr(SMTP, f"smtp_{command}")(self, argument)

    return handle


for _command in ("EHLO", "STARTTLS", "AUTH", "MAIL", "RCPT", "DATA", "QUIT"):
    setattr(Session, f"smtp_{_command}", _with_faults(_command))


class MailServer:
    def __init__(
        self, folder, security="none", *, login=False, name="127.0.0.1", authority=None, **options
    ):
        self.security, self.login = security, login
        self.inbox, self.steps, self.faults = [], [], defaultdict(list)
        self.sessions = []
        context = None
        if security != "none":
            authority = authority or trustme.CA()
            self.ca_file = folder / "ca.pem"
            authority.cert_pem.write_to_path(self.ca_file)
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            authority.issue_cert(name).configure_cert(context)

        def session():
            self.sessions.append(
                Session(
                    self,
                    hostname="localhost",
                    loop=self.loop,
                    tls_context=context if security == "starttls" else None,
                    authenticator=self._authenticate,
                    auth_require_tls=False,
                    **options,
                )
            )
            return self.sessions[-1]

        self.loop = asyncio.new_event_loop()
        self.listener = self.loop.run_until_complete(
            self.loop.create_server(
                session, "127.0.0.1", 0, ssl=context if security == "tls" else None
            )
        )
        self.port = self.listener.sockets[0].getsockname()[1]
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()

    @property
    def settings(self):
        """The `[smtp]` table that reaches this server."""
        table = {"host": "127.0.0.1", "port": self.port, "security": self.security}
        if self.security != "none":
            table["ca_file"] = str(self.ca_file)
        return table

    def to(self, address):
        return [mail for mail in self.inbox if address in mail.recipients]

    def _authenticate(self, server, session, envelope, mechanism, given):
        known = (given.login.decode(), given.password.decode()) == (USER, PASSWORD)
        return AuthResult(success=known, handled=False, auth_data=USER)

    async def auth_XOAUTH2(self, server, arguments):
        given = b64decode(arguments[1]) if arguments[1:] else await server.challenge_auth("")
        if given == f"user={USER}\1auth=Bearer {TOKEN}\1\1".encode():
            return AuthResult(success=True, auth_data=USER)
        await server.challenge_auth('{"status":"401"}')
        return AuthResult(success=False, handled=False)

    async def handle_DATA(self, server, session, envelope):
        if self.login and not session.authenticated:
            return "530 log in first"
        if self.faults["MESSAGE"]:
            return self.faults["MESSAGE"].pop(0)
        encrypted = server.transport.get_extra_info("ssl_object") is not None
        self.inbox.append(
            Received(
                envelope.mail_from,
                envelope.rcpt_tos,
                envelope.original_content,
                encrypted,
                session.auth_data,
            )
        )
        return "250 queued"

    def close(self):
        async def shut_down():
            self.listener.close()
            for session in self.sessions:
                if session.transport:
                    session.transport.abort()
            for task in asyncio.all_tasks() - {asyncio.current_task()}:
                task.cancel()
            await asyncio.sleep(0.02)

        asyncio.run_coroutine_threadsafe(shut_down(), self.loop).result(10)
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()


@pytest.fixture
def start_server(tmp_path_factory):
    servers = []

    def start(*arguments, **options):
        servers.append(MailServer(tmp_path_factory.mktemp("smtp"), *arguments, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def server(start_server):
    return start_server()
