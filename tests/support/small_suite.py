"""A suite of a few generated images in the public sets' layouts, and a server of them."""

import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import numpy as np
from PIL import Image

from crackbench.data.load import load_data
from crackbench.generator import generate_photo
from crackbench.io.masks import Encoding
from crackbench.suite.photos import listed_image
from crackbench.suite.sets import SuiteSet

FOLDERS = {
    "deepcrack": ("test_img", "test_lab"),
    "crackmap": ("images", "masks"),
    "facades": ("test", None),
}
IMAGES = 8


def make_sets(data):
    """Write the sets as `data fetch` leaves them, and return their listing."""
    sets = {}
    for seed, (name, (photos, labels)) in enumerate(FOLDERS.items()):
        for folder in filter(None, (photos, labels)):
            (data / name / folder).mkdir(parents=True)
        made = (
            generate_photo(np.random.default_rng([seed, n]), (64, 96), width_px=4)
            for n in range(99)
        )
        for stem, scene in zip(
            "abcdefgh", (each for each in made if each.mask.any()), strict=False
        ):
            Image.fromarray(scene.photo).save(data / name / photos / f"{stem} x.png")
            if labels:
                Image.fromarray(scene.mask * np.uint8(255)).save(
                    data / name / labels / f"{stem} x.png"
                )
        if labels:
            samples = load_data((), test_data=[data / name]).test_sets[0].test
        else:
            samples = load_data((), negatives=[data / name / photos]).train
        images = tuple(listed_image(each, data / name) for each in samples)
        sets[name] = SuiteSet(name, f"{name} surface", images, labels and Encoding((255,)))
    return sets


def write_predictions(folder, data, change=lambda mask: mask):
    """Write each label, changed, as a prediction."""
    for name, (photos, labels) in FOLDERS.items():
        (folder / name).mkdir(parents=True)
        for photo in (data / name / photos).iterdir():
            label = Image.open(data / name / labels / photo.name) if labels else np.zeros((64, 96))
            prediction = np.rint(255 * change(np.array(label) > 0)).astype(np.uint8)
            Image.fromarray(prediction).save(folder / name / photo.name)
    return folder


class Authors(ThreadingHTTPServer):
    """Serves the sets at the paths that GitHub would. `cut` ends each answer after some bytes."""

    def __init__(self, data, archive):
        super().__init__(("127.0.0.1", 0), _Handler)
        with zipfile.ZipFile(archive, "w") as zipped:
            for file in sorted((data / "deepcrack").glob("*/*")):
                zipped.write(file, file.relative_to(data / "deepcrack"))
            for folder in ("train_img", "train_lab"):
                zipped.writestr(f"{folder}/1.png", "not needed")
        self.data, self.archive, self.cut, self.requests = data, archive, None, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01]).start()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, (repository, _, path) = self.server, unquote(self.path).split("/", 4)[2:]
        name = {"CrackMap": "crackmap", "building-facade-segmentation": "facades"}.get(repository)
        content = (server.data / name / path if name else server.archive).read_bytes()
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.requests.append((path, start))
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(content) - start)
        self.end_headers()
        self.wfile.write(content[start:][: server.cut])

    def log_message(self, *arguments):
        pass
