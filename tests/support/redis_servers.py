"""Redis in each of its shapes, with a client that shares no code with weir's."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from support.tables import Options, create_table
from support.waiting import wait_until
from toolbox.redis import RedisServer, Sentinel
from toolbox.server import HOST

DURABLE = {"appendonly": "yes", "appendfsync": "always"}
SLOTS = 16384


def redis_table(name: str, columns: str, command: str, *options: Options) -> str:
    return create_table(name, columns, {"connector": "redis", "command": command}, *options)


class Redis(redis.Redis):
    """A client of one process. `options` lead a table to it."""

    def __init__(self, server: RedisServer, **settings: Any) -> None:
        once = Retry(NoBackoff(), 1)
        defaults = {"decode_responses": True, "protocol": 2, "retry": once}
        super().__init__(HOST, server.port(), **{**defaults, **settings})
        self.server = server
        self.options = {"host": HOST, "port": server.port()}
        self.url = f"redis://{server.address}"

    def ask(self, *words: object) -> Any:
        """The reply as it came, with none of the library's conversions."""
        link: Any = self.connection_pool.get_connection()
        try:
            link.send_command(*words)
            return link.read_response()
        finally:
            self.connection_pool.release(link)

    def strings(self, pattern: str = "*") -> dict[str, str]:
        keys = [key for key in self.ask("KEYS", pattern) if not key.startswith("weir:")]
        return dict(zip(keys, self.ask("MGET", *keys), strict=True)) if keys else {}

    def calls(self, command: str) -> int:
        statistics: Any = self.info("commandstats")
        return int(statistics.get(f"cmdstat_{command}", {}).get("calls", 0))


class Cluster:
    def __init__(self, nodes: list[Redis]) -> None:
        self.nodes = nodes
        self.options = {"redis-mode": "cluster", "cluster-nodes": nodes[0].server.address}
        for index, node in enumerate(nodes):
            first, end = (SLOTS * n // len(nodes) for n in (index, index + 1))
            node.ask("CLUSTER", "ADDSLOTSRANGE", first, end - 1)
            node.ask("CLUSTER", "SET-CONFIG-EPOCH", index + 1)
        for index, node in enumerate(nodes):
            for other in (each.server for each in nodes[:index]):
                node.ask("CLUSTER", "MEET", HOST, other.port(), other.port("bus"))
        wait_until(
            lambda: all("cluster_state:ok" in node.ask("CLUSTER", "INFO") for node in nodes),
            "the Cluster to form",
        )

    def owner(self, key: str) -> Redis:
        slot = self.nodes[0].ask("CLUSTER", "KEYSLOT", key)
        ranges = self.nodes[0].ask("CLUSTER", "SLOTS")
        port = next(master[1] for first, last, master, *_ in ranges if first <= slot <= last)
        return next(node for node in self.nodes if node.server.port() == port)


class RedisServers:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self._folder = folder
        self._stack = stack
        self._count = 0

    def new(self, kind: type[RedisServer] = RedisServer) -> RedisServer:
        """One that is yet to start, so that its settings may name its ports."""
        self._count += 1
        return kind(self._folder / str(self._count))

    def start(self, server: RedisServer, settings: Options, **client: Any) -> Redis:
        server.settings |= settings
        self._stack.enter_context(server)
        return self._stack.enter_context(closing(Redis(server, **client)))

    def single(self, settings: Options | None = None, **client: Any) -> Redis:
        return self.start(self.new(), settings or {}, **client)

    def replica(self, master: Redis) -> Redis:
        master.config_set("repl-diskless-sync-delay", 0)
        replica = self.single({"replicaof": f"{HOST} {master.server.port()}"})
        master.set("weir:probe", 1)
        wait_until(lambda: replica.get("weir:probe") and master.ask("ROLE")[2], "the replica")
        return replica

    def sentinel(self, name: str, master: Redis) -> Redis:
        watched = f"{name} {HOST} {master.server.port()} 1"
        return self.start(self.new(Sentinel), {"sentinel monitor": watched})

    def cluster(self, size: int = 3) -> Cluster:
        servers = [self.new() for _ in range(size)]
        on = {"cluster-enabled": "yes"}
        return Cluster([self.start(s, {**on, "cluster-port": s.port("bus")}) for s in servers])
