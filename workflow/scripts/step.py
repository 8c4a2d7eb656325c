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
        server.sendall(json.dumps(sys.argv[1:]).encode() + b"\n")
        code = server.recv(1)
    sys.exit(code[0] if code else "\nAIR stopped: the job was killed, most likely for lack of memory.\n")
else:
    from air.steps.runner import main

    sys.exit(main(sys.argv[1:]))
