"""The suite and the results that come with the package."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import crackbench
from crackbench.cli import main
from crackbench.generator import default_data
from crackbench.inference import SHIPPED
from crackbench.suite import METRICS, read_test_set, stored_results, suite_sets, validation
from crackbench.suite.sets import validation_sets


def test_the_suite_has_the_published_numbers_of_images():
    sizes = {each.name: len(each.images) for each in suite_sets()}
    published = dict(deepcrack=237, crackforest=118, crackmap=120, masonry=240, uav75=15)
    assert sizes.items() >= published.items()


def test_the_generator_still_gives_the_suites_photos():
    (generated,) = suite_sets(["generated"])
    assert len(read_test_set(generated, default_data()).test) == len(generated.images)


def test_every_stored_result_has_every_set_and_todays_version_of_every_metric():
    result = crackbench.benchmark()
    assert len(result.rows) == len(stored_results())
    for row in result.rows:
        assert set(row.cells) == set(result.sets)
        assert None not in [row.cells["deepcrack"].metrics[name] for name in METRICS]


def test_the_manual_shows_the_stored_results():
    page = Path(__file__).parents[2] / "docs" / "results" / "benchmark.md"
    assert crackbench.benchmark().to_markdown().partition("\n\n")[2] in page.read_text("utf-8")


@pytest.mark.parametrize("name", sorted({each.name for each in SHIPPED.values()}))
def test_the_shipped_weights_give_their_stored_scores(name, real_data):
    data = real_data("uav75").parent
    stored = {row.label: row for row in crackbench.benchmark(sets="uav75").rows}[name]
    again = crackbench.benchmark(name, sets="uav75", data=data).own
    assert again.first.info.job == stored.first.info.job
    assert again.mean("crack_error")[0] == pytest.approx(stored.mean("crack_error")[0], abs=1)


def test_the_zoo_lists_every_config_and_the_weights_with_their_terms_and_scores():
    zoo = json.loads(CliRunner().invoke(main, ["zoo", "--json"]).stdout)
    assert {"unet", "mobile_d_v5"} <= {each["name"] for each in zoo["configs"]}
    for each in zoo["weights"]:
        assert "paid work" in each["terms"] and each["benchmark"]["track"] == "open"
        assert each["parameters"] and each["megapixels_per_second"]
    assert sum(each["megabytes"] for each in zoo["weights"]) < 35
    assert "hairline_tiny.open" in CliRunner().invoke(main, ["zoo"]).stdout


def test_the_validation_sets_share_no_photo_with_the_test_sets():
    tested = {
        key
        for each in suite_sets()
        for i in each.images
        for key in (i.pixels, (each.name, i.source))
    }
    for each in validation_sets():
        assert not any(tested & {image.pixels, (each.name, image.source)} for image in each.images)


def test_a_run_validates_on_the_suites_sets_by_one_word(tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "validation_sets", lambda: validation_sets()[-1:])
    walls = crackbench.data_generate(tmp_path / "walls", count=10, size=64, seed=1).folder
    options = dict(data=walls, val_data="benchmark", runs=tmp_path / "runs", test=False)
    (run,) = crackbench.run("ridge_filter", **options).runs
    assert [(each.name, each.train, each.val) for each in run.info.data][1:] == [
        ("generated", 0, 32)
    ]
