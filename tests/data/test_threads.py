import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from crackbench.io.rasters import read_raster


def test_numpy_headers_are_parsed_by_one_thread_at_a_time(tmp_path, monkeypatch):
    np.save(tmp_path / "wall.npy", np.eye(8, dtype=np.uint8))
    load, inside, crowds = np.load, [], []

    def slow_load(*args, **options):
        inside.append(None)
        time.sleep(0.01)  # lets the other threads in, if nothing holds them back
        crowds.append(len(inside))
        inside.pop()
        return load(*args, **options)

    monkeypatch.setattr(np, "load", slow_load)
    with ThreadPoolExecutor(4) as pool:
        rasters = list(pool.map(read_raster, [tmp_path / "wall.npy"] * 8))
    assert crowds == [1] * 8
    assert all(np.array_equal(raster.levels, np.eye(8)) for raster in rasters)
