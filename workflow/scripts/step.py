"""The command behind every rule. It runs one function of air.steps, or has the run's server do so."""

import json
import os
import socket
import sys
from pathlib import Path

# A conda environment holds AIR's dependencies but not AIR, which is beside the Snakefile or around it.
home = Path(__file__).resolve().parents[2]
sys.path.append(str(home.parents[1] if home.name == "_bundle" else home))

if sys.argv[1] == "--serve":
    from air.steps.server import serve

    serve(int(sys.argv[2]))
elif address := os.environ.get("AIR_SERVER"):
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b"."], [sys.stdout.fileno(), sys.stderr.fileno()])
        server.sendall(json.dumps([sys.stdin.read().strip(), *sys.argv[1:]]).encode() + b"\n")
        code = server.recv(1)
    sys.exit(code[0] if code else 1)  # a step that was killed sends none
else:
    from air.steps.runner import main

    sys.exit(main([sys.stdin.read().strip(), *sys.argv[1:]]))
