"""Parses the file that Bazel's --build_event_json_file writes."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class TestResult:
    """One execution of a test target, or of one of its shards."""

    label: str
    tags: list[str]
    status: str  # Such as PASSED, FAILED or TIMEOUT.
    log_path: Path | None


@dataclass
class BuildResults:
    test_results: list[TestResult] = field(default_factory=list)
    passed_labels: set[str] = field(default_factory=set)
    failed_labels: set[str] = field(default_factory=set)  # Including targets that did not build.


def parse_build_events(lines: Iterable[str]) -> BuildResults:
    results = BuildResults()
    tags: dict[str, list[str]] = {}
    for event in map(json.loads, lines):
        [(kind, event_id)] = event["id"].items()
        label = event_id.get("label")
        match kind, event:
            case "targetConfigured", {"configured": configured}:
                tags[label] = configured.get("tag", [])
            case "testResult", {"testResult": result}:
                uris = {file["name"]: file["uri"] for file in result.get("testActionOutput", [])}
                log_path = Path.from_uri(uris["test.log"]) if "test.log" in uris else None
                status = result.get("status", "NO_STATUS")
                results.test_results.append(TestResult(label, tags[label], status, log_path))
            case "testSummary", {"testSummary": {"overallStatus": "PASSED"}}:
                results.passed_labels.add(label)
            case "targetCompleted", {"completed": {"success": True}}:
                pass
            case "targetConfigured" | "targetCompleted", {"aborted": {"reason": "SKIPPED"}}:
                pass  # The target is incompatible with the platform.
            case "targetConfigured" | "targetCompleted" | "testSummary", _:
                results.failed_labels.add(label)
    return results
