"""teradata-proxy.py PORT: puts Teradata's grammar before the PostgreSQL server on that port.

It prints its own port. It rewrites the few statements that only Teradata has, and spoils those
that only PostgreSQL has. teradata-dbc.sql gives that server Teradata's dictionary.
"""
import re
import socket
import struct
import sys
import threading

NAME = r'(?:"[^"]*")+'
RULES = [
    (r"\b(LIMIT|OFFSET|TEMPORARY|OVERRIDING)\b", "no Teradata SQL"),
    (r"SELECT TOP 1 ([^;\0]*)", r"SELECT \1 LIMIT 1"),
    (r"<> SESSION\b", "<> pg_backend_pid()"),
    (r"TableName LIKE", 'TableName COLLATE "C" LIKE'),
    (r"LOCKING TABLE (.*) FOR WRITE SELECT [^;\0]*", r"LOCK \1 IN EXCLUSIVE MODE"),
    (r"UPDATE t FROM (.*) t, (\S+) s SET (.*) WHERE ", r"UPDATE \1 t SET \3 FROM \2 s WHERE "),
    (r"CREATE MULTISET VOLATILE (TABLE .* WITH NO DATA) PRIMARY INDEX \(.*\) ON COMMIT PRESERVE ROWS",
     r"CREATE TEMP \1"),
    (rf"RENAME TABLE (\S+) TO {NAME}\.({NAME})", r"ALTER TABLE \1 RENAME TO \2"),
    (r'(CREATE MULTISET TABLE (\S+)), MAP = "(\w+)"([^\0]*)',
     r"DO $$ BEGIN \1\4; COMMENT ON TABLE \2 IS 'MAP = \3'; END $$"),
    (r"CREATE MULTISET TABLE.*", lambda found: translate(found[0], TYPES)),
]
TYPES = [
    (r" MULTISET| CHARACTER SET \w+|( NOT)? CASESPECIFIC", ""),
    (r"\bCLOB\(\d+\)", "text"),
    (r"\b(BLOB|VARBYTE)\(\d+\)", "bytea"),
    (r"TIMESTAMP\(6\) WITH TIME ZONE", "zoned"),
]


def translate(text, rules):
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text, flags=re.S)
    return text


def relay_answers(server, client):
    try:
        while data := server.recv(65536):
            client.sendall(data)
        client.shutdown(socket.SHUT_RDWR)
    except OSError:
        pass


def relay_requests(client, server):
    """The first message has no kind. Q and P are those with SQL."""
    stream, kind = client.makefile("rb"), b""
    while len(head := stream.read(4)) == 4:
        body = stream.read(struct.unpack("!I", head)[0] - 4)
        if kind in (b"Q", b"P"):
            body = translate(body.decode("latin-1"), RULES).encode("latin-1")
        server.sendall(kind + struct.pack("!I", len(body) + 4) + body)
        kind = stream.read(1)
    server.shutdown(socket.SHUT_RDWR)


listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
while True:
    ends = listener.accept()[0], socket.create_connection(("127.0.0.1", int(sys.argv[1])))
    for end in ends:
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    threading.Thread(target=relay_requests, args=ends, daemon=True).start()
    threading.Thread(target=relay_answers, args=ends[::-1], daemon=True).start()
