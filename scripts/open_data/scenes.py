"""A member with its edges and what lies behind it, as a whole photo shows them."""

import cv2
import numpy as np

from crackbench.arrays import Photo
from crackbench.augment.fields import blur
from crackbench.augment.parameters import log_uniform
from crackbench.generator.canvas import Canvas
from crackbench.generator.noise import Rng, above, clouds
from crackbench.generator.overlays.frame import Frame
from open_data.folders import Pair
from open_data.surfaces import SHAPE, framing, view


def in_scene(rng: Rng, cracked: Pair, street: Photo) -> Pair:
    """Return a cracked surface that ends at one or two chipped edges, before a street scene."""
    matrix = framing(rng, cracked[1].shape, log_uniform(rng, 0.8, 1.5))
    member = Canvas.of(view(cracked[0], matrix), 0)
    x, y = Frame.draw(rng, SHAPE).grid()
    inside = x * np.sign(x.mean())  # the member takes the larger part
    if rng.random() < 0.3:
        inside = np.minimum(inside, y * np.sign(y.mean()))
    inside = inside + log_uniform(rng, 0.2, 5) * clouds(rng, SHAPE, rng.uniform(20, 120), 3, 0.6)
    # The arris is rounded, and paler or darker than the face.
    member.tint(1 - above(inside, 0, log_uniform(rng, 3, 25)), log_uniform(rng, 0.5, 1.3))

    behind = view(street, framing(rng, street.shape, log_uniform(rng, 0.8, 6)))
    scene = Canvas.of(cv2.GaussianBlur(behind, (0, 0), log_uniform(rng, 0.4, 7)), 0)
    scene.planes *= log_uniform(rng, 0.08, 1.2)
    if rng.random() < 0.5:  # the member's shadow, or a dark slot beside it
        slot = above(inside, -log_uniform(rng, 6, 120), log_uniform(rng, 2, 30))
        scene.tint(slot, rng.uniform(0.03, 0.5))
    opacity = blur(above(inside, 0, 1), rng.uniform(0.5, 2))
    scene.planes += opacity * (member.planes - scene.planes)
    scene.planes += rng.uniform(0, 3) * rng.standard_normal(SHAPE, np.float32)
    return scene.photo(), (view(cracked[1].astype(np.float32), matrix) > 0.4) & (inside > 0)


def street_view(rng: Rng, street: Photo) -> Photo:
    """Return a part of a street scene, from near or far."""
    zoom = log_uniform(rng, 0.45, 3)
    if zoom < 1:
        street, zoom = cv2.resize(street, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), 1
    return view(street, framing(rng, street.shape, zoom, turn=False))
