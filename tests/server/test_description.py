import json
import subprocess
import sys

import pytest

from tests.server.samples import FILES

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "negative_data_rejection",
]


@pytest.mark.long
def test_schemathesis_finds_no_500_and_no_answer_outside_the_description(serve, postgres, tmp_path):
    # PostgreSQL, because it is the pickier of the two about text and numbers.
    service = serve(FILES, store=postgres.new_schema())
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"]
    command += ["--url", service.url, "--checks", ",".join(CHECKS), "--max-examples=8", "--seed=1"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stdout + run.stderr
    assert service.arena.verify().votes > 0  # it got past the checks on its input


def test_every_operation_is_described_with_the_one_form_of_error(shared):
    paths = shared.get("/openapi.json").json()["paths"]
    assert {"/healthz", "/blind/duels", "/v1/arenas"} <= paths.keys()
    for methods in paths.values():
        for operation in methods.values():
            assert operation["description"]
            errors = {k: v for k, v in operation["responses"].items() if not k.startswith("2")}
            assert errors.keys() == {"4XX", "503"}
            assert all('schemas/Error"' in json.dumps(error) for error in errors.values())
