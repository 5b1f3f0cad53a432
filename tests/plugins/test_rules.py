import json

import pytest
from diagnosed_runs import cracks, trained

SURPLUS = """
from crackbench import Change, Diagnosis, Evidence, Rule

def surplus(run: Evidence):
    area = run.metric("area")
    halved = Change("Halve the batch", {"batch_size": run.setting("batch_size") // 2})
    return Diagnosis(0.4, f"{area:.0f} px", [halved], figures={"area": area})

@hookimpl
def crackbench_metrics():
    return [Metric("area", lambda pair: pair.prediction.area, False, default=False)]

@hookimpl
def crackbench_rules():
    return [Rule("surplus", surplus, bears_on=("area",))]
"""


def test_a_plugins_rule_reads_its_own_metric_and_leads_under_it(install, command):
    trained("runs", cracks(20, 2))
    install("fake-surplus", SURPLUS)
    result = json.loads(command("suggest --by area --json").stdout)
    top = result["diagnoses"][0]
    assert (top["name"], top["severity"], top["figures"]) == ("surplus", 0.8, {"area": 22 * 260})
    assert result["suggestion"]["settings"] == {"batch_size": 4}
    assert "fake-surplus" in command("plugins").stdout


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("'too thick'", "crackbench.Diagnosis"),
        ("Diagnosis(7, '')", "severity 0 to 1"),
        ("Diagnosis(1, '', [Change('', {'batchsize': 2})])", "Did you mean batch_size?"),
        ("Diagnosis(1, '', [Change('', {'batch_size': 0})])", "batch_size is 0"),
    ],
)
def test_a_rule_that_fails_is_named_and_the_others_still_count(expression, cause, install, command):
    trained("runs", cracks(20, 2))
    hook = f"@hookimpl\ndef crackbench_rules():\n    return [Rule('bad', lambda run: {expression})]"
    install("fake-bad", f"from crackbench import Change, Diagnosis, Rule\n{hook}")
    result = command("suggest --json")
    assert json.loads(result.stdout)["suggestion"]["diagnosis"] == "too_thick"
    assert "fake-bad" in result.stderr and cause in result.stderr
