"""How many inputs should a fly's Kenyon cell have, and a cerebellar granule cell?"""

import dataclasses

import sparsedim as sd

LAYERS = {
    "fly mushroom body": sd.expansion.Layer(n_inputs=50, n_cells=2000, degree=7, coding_level=0.1),
    "cerebellum": sd.expansion.Layer(n_inputs=7000, n_cells=210_000, degree=4, coding_level=0.01),
}

for name, layer in LAYERS.items():
    low, high = layer.dimension_bounds()
    print(f"{name}: {layer.n_cells:,} cells with {layer.degree} of {layer.n_inputs:,} inputs each")
    print(f"  dimension of the currents:  {layer.input_dimension():,.1f}")
    print(
        f"  dimension of the responses: {layer.dimension():,.1f} (bounds {low:,.0f} to {high:,.0f})"
    )
    for label, inhibition in [("with", "balanced"), ("without", 0)]:
        best = sd.expansion.best_degree(
            layer.n_inputs,
            n_synapses=layer.n_cells * layer.degree,
            coding_level=layer.coding_level,
            inhibition=inhibition,
        )
        print(
            f"  best degree for its synapses, {label} inhibition: {best.degree} "
            f"({best.dimension:,.1f})"
        )
    varied = dataclasses.replace(layer, degree=sd.expansion.best_degree_distribution(layer))
    print(f"  dimension with the best spread of degrees: {varied.dimension():,.1f}")
