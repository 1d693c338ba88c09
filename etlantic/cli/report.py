"""A run's report as the command shows it, with what the plan says of itself."""

from __future__ import annotations

import json
from importlib.metadata import version

import attrs

from etlantic.runtime.report import OutputReport, RunReport
from etlantic.wire.plan import Plan

_RETRY = {
    "deterministic": "a retry on the same inputs gives the same result",
    "run-stable": "a retry may differ: the plan reads the run's clock or id",
    "nondeterministic": "a retry may differ: the plan draws random values, or picks rows in no fixed order",
}


@attrs.frozen
class CommandReport:
    plan: Plan
    run: RunReport
    reads_api: bool = False

    def to_json(self) -> str:
        plan, run = self.plan, self.run
        report = {
            "transformation": plan.name,
            "fingerprint": plan.fingerprint,
            "engine": run.engine,
            "engine_version": run.engine_version,
            "etlantic_version": version("etlantic"),
            "started": run.started.isoformat(timespec="seconds"),
            "seconds": round(run.seconds, 3),
            "determinism": plan.determinism,
            "inputs": {name: attrs.asdict(each) for name, each in run.inputs.items()},
            "outputs": {name: {"role": plan.roles[name], **_fields(each)} for name, each in run.outputs.items()},
            "run_type": run.run_type,
            "run_id": run.run_id,
            "changed": run.changed,
            "requests": run.requests,
            "retries": run.retries,
            "checks": list(map(attrs.asdict, run.checks)),
            "warnings": run.warnings,
            "stages": {name: round(seconds, 3) for name, seconds in run.stages.items()},
            "retry_gives_same_result": plan.determinism == "deterministic" and not self.reads_api,
        }
        return json.dumps(report, indent=2)

    def to_text(self) -> str:
        plan, run = self.plan, self.run
        lines = [f"{plan.name} ran on {run.engine} {run.engine_version} in {run.seconds:.2f} s"]
        for name, source in run.inputs.items():
            if source.inferred:
                lines.append(f"  {name}: inferred {', '.join(f'{key} {how}' for key, how in source.inferred.items())}")
        for name, output in run.outputs.items():
            rows = f"{output.rows:,} row{'' if output.rows == 1 else 's'}"
            place = f"written to {output.path}" if output.path else "not written"
            if output.run_type:
                counts = f"{output.inserted:,} inserted, {output.updated:,} updated, {output.deleted:,} deleted"
                if output.pushed is not None:
                    counts += f"; {output.pushed:,} pushed, {output.queued:,} queued, {output.rejected:,} rejected"
                place = f"{output.run_type} run of {output.path}: {counts}"
            lines.append(f"  {name} ({plan.roles[name]}): {rows}, {place}")
        if run.requests:
            lines.append(f"  requests: {run.requests:,}, retries: {run.retries:,}")
        lines += [f"  check {check.outcome}: {check if check.offending_rows else check.name}" for check in run.checks]
        lines += [f"  warning: {warning}" for warning in run.warnings]
        retry = "a retry may differ: it asks the API again" if self.reads_api else _RETRY[plan.determinism]
        return "\n".join([*lines, f"  plan {plan.fingerprint}", f"  {retry}"])


def _fields(output: OutputReport) -> dict[str, object]:
    return {name: value for name, value in attrs.asdict(output).items() if value is not None or name == "path"}
