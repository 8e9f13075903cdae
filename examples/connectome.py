"""The dimension of a connectome's expansion layer, against shuffled wirings.

The file is either a CSV of edges with a header (the input in the first column and the cell in the
last), or with --labels a square matrix of synapse counts, a row for each presynaptic neuron.
"""

import argparse
import collections
import csv

import numpy as np

import sparsedim as sd


def read_edges(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        edges = [(row[-1].strip(), row[0].strip()) for row in csv.reader(file) if any(row)][1:]
    cells, inputs = (np.unique(names, return_inverse=True)[1] for names in zip(*edges, strict=True))
    wiring = np.zeros((cells.max() + 1, inputs.max() + 1), bool)
    wiring[cells, inputs] = True
    return wiring


def read_matrix(path, labels_path, input_label, cell_label):
    labels = np.loadtxt(labels_path, str, encoding="utf-8-sig")
    counts = np.loadtxt(path, encoding="utf-8-sig")
    wiring = counts[labels == input_label][:, labels == cell_label].T > 0
    return wiring[wiring.any(axis=1)][:, wiring.any(axis=0)]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("path")
parser.add_argument("--labels", help="a file with each neuron's type, one a line")
parser.add_argument("--types", nargs=2, default=["P", "K"], metavar=("INPUT", "CELL"))
parser.add_argument("--coding-level", type=float, default=0.1)
arguments = parser.parse_args()
try:
    if arguments.labels:
        wiring = read_matrix(arguments.path, arguments.labels, *arguments.types)
    else:
        wiring = read_edges(arguments.path)
    network = sd.expansion.Network(wiring, arguments.coding_level)
    dimension = network.dimension()
except (OSError, ValueError, IndexError) as error:
    parser.error(f"{arguments.path} gives no layer (a matrix needs --labels): {error}")

degrees = collections.Counter(wiring.sum(axis=1))
layer = sd.expansion.Layer(network.n_inputs, network.n_cells, degrees, arguments.coding_level)
print(f"{network.n_cells} cells, {network.n_inputs} inputs, mean degree {layer.mean_degree:.2f}")
print(f"real wiring: {dimension:.1f}")
print(f"random layer with those degrees: {layer.dimension():.1f}")
for keep in ("in_degree", "both_degrees"):
    nulls = [network.shuffled(keep, rng=seed).dimension() for seed in range(20)]
    print(f"shuffled, keeping {keep}: {np.mean(nulls):.1f} ± {np.std(nulls, ddof=1):.1f}")
