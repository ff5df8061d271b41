"""gensim and pecanpy, run in an environment of their own: peers.py JOB IN.npz OUT.npz. Prints times as JSON."""

import json
import sys
import time

import numpy as np


def clocks():
    return np.array([time.process_time(), time.perf_counter()])


def gensim(given):
    """Times training alone: not making the walks, nor counting the vocabulary."""
    from gensim.models import Word2Vec

    count = int(given["count"])
    tokens = np.array([node if given["numbered"] else f"n{node}" for node in range(count)], object)
    walks = tokens[given["walks"]].tolist()
    workers = int(given["threads"])
    model = Word2Vec(vector_size=128, window=10, min_count=0, sg=1, negative=5, sample=0, workers=workers)
    model.build_vocab(walks)
    started = clocks()
    model.train(walks, total_examples=len(walks), epochs=1)
    spent = clocks() - started
    nodes = [int(str(token).lstrip("n")) for token in model.wv.index_to_key]
    inputs, outputs = np.zeros((2, count, 128), np.float32)
    inputs[nodes], outputs[nodes] = model.wv.vectors, model.syn1neg - model.syn1neg.mean(axis=0)
    return {"inputs": inputs, "outputs": outputs}, {"gensim": spent}


def pecanpy(given):
    """It compiles on every call, so the time of a call that walks one step is taken off. So is its set-up."""
    from pecanpy.pecanpy import DenseOTF, PreComp, SparseOTF

    matrix = np.zeros((int(given["count"]),) * 2)
    matrix[given["source"], given["target"]] = matrix[given["target"], given["source"]] = 1
    names, times = list(map(str, range(len(matrix)))), {}
    for mode in (PreComp, SparseOTF, DenseOTF):
        graph = mode.from_mat(matrix, names, p=float(given["p"]), q=float(given["q"]), workers=int(given["threads"]))
        graph.simulate_walks(1, 1)
        marks = [clocks()]
        for walks, steps in ((1, 1), (10, 79)):
            graph.simulate_walks(walks, steps)
            marks.append(clocks())
        times[mode.__name__] = np.diff(marks, 2, axis=0)[0]
    return {}, times


if __name__ == "__main__":
    arrays, times = {"gensim": gensim, "pecanpy": pecanpy}[sys.argv[1]](np.load(sys.argv[2]))
    np.savez(sys.argv[3], **arrays)
    print(json.dumps({name: each.tolist() for name, each in times.items()}))
