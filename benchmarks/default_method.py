"""What the default method costs in arithmetic, how steady it is, and how well shadows go."""

from pathlib import Path

import numpy as np
from timing import Row

import saw_nb as saw
from saw_nb.core.color import grey, to_linear
from saw_nb.joint.recheck import SMALLER
from saw_nb.scoring.relit import relit_errors


def gigaflops(rows: int, columns: int) -> float:
    """The floating-point operations of the shipped network, as TensorFlow counts them."""

    from saw_nb.models.prediction import model_folder
    from saw_nb.models.store import load_model
    from saw_nb.network.runtime import tf

    network, _ = load_model(model_folder())
    photo = tf.TensorSpec([1, rows, columns, 3])
    graph = tf.function(network, autograph=False).get_concrete_function(photo).graph
    options = tf.compat.v1.profiler.ProfileOptionBuilder.float_operation() | {"output": "none"}
    return tf.compat.v1.profiler.profile(graph, options=options).total_float_ops / 1e9


def change_after_crop(image: np.ndarray) -> float:
    """The mean change in log shading when a photo loses its first row and column."""
    whole = saw.decompose(image).shading[1:, 1:]
    cropped = saw.decompose(image[1:, 1:]).shading
    return float(np.abs(np.log((grey(whole) + 1e-4) / (grey(cropped) + 1e-4))).mean())


def shadow_rows(data: Path) -> list[Row]:
    """The relit measures of photos without their shadows, and the change where there were none."""
    relit = saw.open_dataset(data / "relit")
    errors = []
    changes = []
    for name, ids in relit.scenes("test").items():
        if not name.startswith(("gong", "uiuc")):
            continue
        photos = [relit.photo(ids[0]), relit.photo(ids[-1])]
        edited = [saw.soften_shadows(photo, 1) for photo in photos]
        errors.append(relit_errors(photos, [to_linear(each) for each in edited]))
        if ids[-1].endswith("-free"):
            changes.append(255 * np.median(np.abs(edited[1] - photos[1])))
    light = np.nanmean([each["light_left"] for each in errors])
    color = np.nanmean([each["colour_left"] for each in errors])
    levels = (
        f"{np.median(changes):.1f} levels in the median photo, {np.mean(changes):.1f} on average"
    )
    return [
        {
            "job": f"soften_shadows at 1, {len(errors)} scenes",
            "result": f"light left {light:.3f}, colour left {color:.3f}",
        },
        {"job": f"its median change in {len(changes)} photos with no shadow", "result": levels},
    ]


def rows(data: Path) -> list[Row]:
    """The table."""
    nyu = saw.open_dataset(data / "saw-nyu")
    changes = [change_after_crop(nyu.photo(photo)) for photo in nyu.ids("test")[::23]]
    first = gigaflops(384, 512)
    second = gigaflops(round(384 * SMALLER), round(512 * SMALLER))
    work = f"{first + second:.1f} GFLOP; {first:.1f} with recheck=False"
    return [
        {"job": "the network's work for 512 x 384", "result": work},
        {
            "job": f"a crop of one pixel, {len(changes)} SAW-NYU test photos",
            "result": f"changes log shading by {np.mean(changes):.3f}",
        },
        *shadow_rows(data),
    ]
