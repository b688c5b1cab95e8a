"""The alert rules, run by Prometheus's own engine on made-up series."""

import re

import yaml

from tests.deployment.manifests import built
from tests.deployment.programs import output_of, promtool
from tests.support.data import ROOT

REJECTIONS = 'intake_rejections_total{reason="bad_uri"}'
INCOMPLETE = 'intake_batches_total{complete="false"}'
START = 'process_start_time_seconds{job="intake"}'
HEARTBEAT = 'intake_heartbeat_seconds{stage="assemble"}'
LAG = 'intake_lag_messages{stage="read"}'
EXPIRING = 'intake_expiring_messages{stage="read"}'
GAPS = 'intake_retention_gaps{stage="publish"}'
DAMAGED = 'intake_pages_total{outcome="damaged_file"}'
DOUBTFUL = 'intake_documents_total{status="current", needs_review="true"}'

# A sample a minute for two hours. The rejection, the gap and the incomplete batch are past.
HEALTHY = {
    'intake_heartbeat_seconds{stage="read"}': "0+60x120",
    'intake_heartbeat_seconds{stage="publish"}': "0+60x120",
    'intake_pages_total{outcome="read"}': "0+1000x120",
    'intake_documents_total{status="current", needs_review="false"}': "0+100x120",
    'intake_batches_total{complete="true"}': "0+5x120",
    "intake_retries_total": "0x115 3x4",
    HEARTBEAT: "0+60x120",
    LAG: "100x110 50000x9",
    EXPIRING: "0x115 7x4",
    GAPS: "0x10 1x20 0x89",
    START: "1x110 2x9",
    DAMAGED: "0+1x120",
    DOUBTFUL: "0+20x120",
    REJECTIONS: "_x10 1x110",
    INCOMPLETE: "_x10 1x110",
}
TROUBLES = [
    ("IntakeRoleDown", {HEARTBEAT: "0+60x100"}),
    ("IntakeRoleDown", {HEARTBEAT: "0+60x100 6000x19"}),
    ("IntakeOutage", {"intake_retries_total": "0x100 0+12x19"}),
    ("IntakeRestarting", {START: "1x100 2x5 3x5 4x7"}),
    ("IntakeBacklog", {LAG: "0x80 50000x39"}),
    ("IntakeMessagesExpiring", {EXPIRING: "0x100 7x19"}),
    ("IntakeRetentionGap", {GAPS: "0x118 1x1"}),
    ("IntakeRetentionGap", {GAPS: "1x120"}),
    ("IntakeRejections", {REJECTIONS: "_x110 1x10"}),
    ("IntakeRejections", {REJECTIONS: "1x110 2x9"}),
    ("IntakeIncompleteBatches", {INCOMPLETE: "_x110 1x10"}),
    ("IntakeIncompleteBatches", {INCOMPLETE: "1x110 2x9"}),
    ("IntakeUnreadablePages", {DAMAGED: "0+50x120"}),
    ("IntakeReviewRate", {DOUBTFUL: "0+200x120"}),
]


def scenario(alerts, series):
    firing = {
        "expr": 'group by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "2h",
        "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in alerts],
    }
    inputs = [{"series": name, "values": values} for name, values in series.items()]
    return {"interval": "1m", "input_series": inputs, "promql_expr_test": [firing]}


def test_each_alert_fires_on_its_trouble_and_on_nothing_else(tmp_path):
    overlay = built("cpu")
    assert {name for name, _ in TROUBLES} == {rule["alert"] for rule in overlay.alerts()}
    tests = [scenario([], HEALTHY), *(scenario([n], HEALTHY | change) for n, change in TROUBLES)]
    (tmp_path / "rules.yaml").write_text(yaml.dump(overlay.one("PrometheusRule", "intake")["spec"]))
    suite = {"rule_files": ["rules.yaml"], "evaluation_interval": "5m", "tests": tests}
    (tmp_path / "tests.yaml").write_text(yaml.dump(suite))
    output_of(promtool(), "check", "rules", "--lint-fatal", "rules.yaml", cwd=tmp_path)
    output_of(promtool(), "test", "rules", "tests.yaml", cwd=tmp_path)


def test_each_alert_is_in_the_manual():
    section = (ROOT / "docs" / "deployment.md").read_text().partition("\n## Alerts\n")[2]
    documented = re.findall(r"^\| `(Intake\w+)`", section, re.MULTILINE)
    assert documented == [rule["alert"] for rule in built("cpu").alerts()]
