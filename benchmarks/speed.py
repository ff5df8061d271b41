"""Every speed figure beside its target, with LangChain's GraphCypherQAChain and the bare driver in the same run.

python -m benchmarks.speed --parts ask doors
python -m benchmarks.speed --questions DATA/questions/everyday.*.jsonl.gz

It starts and stops servers and leaves its invented graphs behind, so give it a QA_AGENT_HOME of its own.
"""

import argparse
import os
import sys
from pathlib import Path

from benchmarks.speed_parts import doors, everyday, large, limits, starts, wide
from benchmarks.speed_parts.common import Bench

PARTS = {
    "ask": doors.whole_processes,
    "doors": doors.repeated,
    "everyday": everyday.run,
    "restart": starts.restart,
    "wide": wide.run,
    "large": large.run,
    "limits": limits.run,
    "install": starts.installs,
    "clone": starts.fresh_clone,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=list(PARTS), default=list(PARTS))
    parser.add_argument("--peer", default=sys.executable, metavar="PYTHON", help="one that has the benchmarks group")
    parser.add_argument("--questions", nargs="+", type=Path, default=[], help="SET.GRAPH.jsonl.gz, with GRAPH loaded")
    parser.add_argument("--runs", type=int, default=9, help="of each whole process")
    parser.add_argument("--nodes", type=int, default=1_000_000, help="of the large graph")
    parser.add_argument("--baseline", type=Path, metavar="CLONE", help="an earlier version, for `limits` to time too")
    args = parser.parse_args()
    # No model, server or tracing service of the developer's may be reached, and nobody is timed compiling modules.
    theirs = ("NEO4J_", "OPENAI_", "LANGSMITH_", "LANGCHAIN_", "QA_AGENT_MODEL", "QA_AGENT_BANK", "PYTHONDONTWRITE")
    for name in [name for name in os.environ if name.startswith(theirs)]:
        del os.environ[name]
    bench = Bench(args.peer, args.runs, args.nodes, args.questions, args.baseline)
    for name in args.parts:
        print(f"{name} (load {os.getloadavg()[0]:.1f})", flush=True)
        PARTS[name](bench)


if __name__ == "__main__":
    main()
