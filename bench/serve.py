"""How many events llm-serve takes in from 256 streams on one core: python3 bench/serve.py BENCHDB

The server, on another core, sends each event as a chunk and a packet of its own, as fast as it can.
The peer reads the same streams with Python's asyncio and json, as load generators usually do.
"""

import asyncio
import json
import multiprocessing
import os
import re
import socket
import subprocess
import sys
import time

STREAMS, TOKENS = 256, 2000
CHOICE = {"index": 0, "text": " word", "logprobs": None, "finish_reason": None}
EVENT = {"id": "cmpl-" + "0" * 32, "object": "text_completion", "model": "m", "choices": [CHOICE]}


def chunk(data: str) -> bytes:
    return f"{len(data) + 8:x}\r\ndata: {data}\n\n\r\n".encode()


def accept(listener: socket.socket) -> socket.socket:
    client = listener.accept()[0]
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    request = b""
    while not re.search(rb"\r\n\r\n.*}$", request, re.DOTALL):
        request += client.recv(65536)
    client.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n")
    return client


def serve(listener: socket.socket, cpu: int) -> None:
    os.sched_setaffinity(0, {cpu})
    for count in (1, STREAMS, STREAMS):  # benchdb's warm-up, its run, and the peer's
        clients = [accept(listener) for _ in range(count)]
        for data in [chunk(json.dumps(EVENT))] * TOKENS + [chunk("[DONE]") + b"0\r\n\r\n"]:
            for client in clients:
                client.sendall(data)
        for client in clients:
            client.close()


async def read_streams(port: int) -> None:
    async def read() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"POST / HTTP/1.1\r\n\r\n{}")
        times = [
            time.monotonic()
            async for line in reader
            if line.startswith(b"data: {") and json.loads(line[6:])["choices"][0]["text"]
        ]
        assert len(times) == TOKENS
        writer.close()

    await asyncio.gather(*(read() for _ in range(STREAMS)))


def main(benchdb: str) -> None:
    own, *_, other = [*sorted(os.sched_getaffinity(0))] * 2
    listener = socket.create_server(("127.0.0.1", 0), backlog=STREAMS)
    port = listener.getsockname()[1]
    multiprocessing.Process(target=serve, args=(listener, other), daemon=True).start()
    os.sched_setaffinity(0, {own})

    settings = f"model=m tokens=8/{TOKENS} requests={STREAMS} concurrency={STREAMS}".split()
    command = [benchdb, "run", "llm", f"--url=http://127.0.0.1:{port}", "-q", "-o", "-"]
    first = subprocess.check_output([*command, *(f"--set={s}" for s in settings)]).splitlines()[0]
    seen = json.loads(first)["metric"]["extra_info"]["observed"]
    costs = {"benchdb": (float(seen["seconds"]), float(seen["client_cpu_seconds"]))}
    wall, cpu = time.monotonic(), time.process_time()
    asyncio.run(read_streams(port))
    costs["Python"] = (time.monotonic() - wall, time.process_time() - cpu)

    print("| client | events a second | events a CPU-second |\n|---|--:|--:|")
    for name, (wall, cpu) in costs.items():
        print(f"| {name} | {STREAMS * TOKENS / wall:,.0f} | {STREAMS * TOKENS / cpu:,.0f} |")


if __name__ == "__main__":
    main(sys.argv[1])
