"""The dimension of a connectome's expansion layer, against shuffled wirings.

The file is either a CSV of edges whose first line names the columns, or
with --labels a square matrix of synapse counts, a row for each presynaptic neuron.
"""

import argparse
import collections
import csv

import numpy as np

import sparsedim as sd


def read_edges(path, columns):
    with open(path, newline="", encoding="utf-8-sig") as file:
        rows = [[entry.strip() for entry in row] for row in csv.reader(file)]
    header, columns = (
        [name.lower() for name in names] for names in (rows[0] if rows else [], columns)
    )
    if not set(columns) <= set(header):
        raise ValueError(f"line 1 must name the columns {columns}, with commas; see --columns")
    places, edges = [header.index(name) for name in columns], []
    for line, row in enumerate(rows[1:], 2):
        edge = [row[place] for place in places if place < len(row) and row[place]]
        if len(edge) == 2:
            edges.append(edge)
        elif any(row):
            raise ValueError(f"line {line} lacks an input or a cell")
    if not edges:
        raise ValueError("there are no edges")
    inputs, cells = (np.unique(names, return_inverse=True)[1] for names in zip(*edges, strict=True))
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
parser.add_argument(
    "--columns", nargs=2, default=["mossy_fibre", "granule_cell"], metavar=("INPUT", "CELL")
)
parser.add_argument("--labels", help="a file with each neuron's type, one a line")
parser.add_argument("--types", nargs=2, default=["P", "K"], metavar=("INPUT", "CELL"))
parser.add_argument("--coding-level", type=float, default=0.1)
arguments = parser.parse_args()
try:
    if arguments.labels:
        wiring = read_matrix(arguments.path, arguments.labels, *arguments.types)
    else:
        wiring = read_edges(arguments.path, arguments.columns)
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
    print(f"shuffled, keeping {keep}: {np.mean(nulls):.1f} +- {np.std(nulls, ddof=1):.1f}")
