"""The layer that shows a decodable input: a map, a p map as z, surface data or a density of foci."""

from dataclasses import replace

import numpy as np

from voxicon.rendering.layers.values import MapLayer, create_map_layer
lazy from atlas_core.query.decode.inputs import DecodingInput
lazy from atlas_core.query.decode.kinds import check_integer_labels

UNITS_BY_KIND = frozendict({"p": "z", "1-p": "z", "foci": "density"})


def create_input_layer(
    key: str, source: DecodingInput, volume_number: int = 1, threshold: float | None = None
) -> MapLayer:
    name = (
        "Density of " * (source.kind == "foci")
        + source.name
        + f", volume {volume_number}" * (source.volume_count > 1)
    )
    volume = source.get_volume(volume_number - 1)
    if source.kind == "labels":
        check_integer_labels(volume.data, source.name)
    has_labels = source.kind == "labels" and len(np.unique(volume.data)) > 2  # one label is a mask
    layer = create_map_layer(
        key,
        name,
        volume,
        kind="labels" if has_labels else None,
        threshold=threshold,
        unit=UNITS_BY_KIND.get(source.kind, ""),
    )
    return replace(
        layer,
        label_names=source.get_label_names(volume_number - 1),
        is_probability=source.kind == "probability",
    )
