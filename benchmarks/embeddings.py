"""Measures embeddings and link prediction. docs/embeddings.md holds the results.

    python -m benchmarks.embeddings DATA --peers PYTHON --part speed

DATA holds embedding/{blogcatalog,ppi,nell995,yago37k} and graphs/recommendations. PYTHON is an interpreter that has
gensim and pecanpy, which needs numpy<2. Graphs are loaded into a temporary home.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.embedding import links, memory, similar, speed
from qa_agent.server import all_managed

PARTS = {
    "speed": speed.deepwalk,
    "walks": speed.node2vec,
    "ppi": links.ppi,
    "links": links.tuned,
    "unseen-links": links.unseen,
    "similar": similar.ratings,
    "memory": memory.million,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=list(PARTS), help="default: all")
    parser.add_argument("--peers", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--threads", type=int, default=1, help="for us and the peers alike (default: 1)")
    parser.add_argument("--splits", type=int, default=3, help="hold-outs to average (default: 3)")
    args = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as home, threadpool_limits(args.threads):
        args.home = Path(home)
        for part in args.part:
            print(f"\n{part} (threads: {args.threads}; load average: {os.getloadavg()[0]:.1f})")
            try:
                PARTS[part](args)
            finally:
                for server in all_managed(args.home):
                    server.stop(patience=0)


if __name__ == "__main__":
    main()
