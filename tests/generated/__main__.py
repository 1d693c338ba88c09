"""The long mode: python -m tests.generated --plans 20000 --engines duckdb,polars"""

import argparse

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from tests.generated.agreement import disagreement
from tests.generated.plans import generate

parser = argparse.ArgumentParser(description="Runs generated plans on several engines and prints each disagreement.")
parser.add_argument("--plans", type=int, default=20_000)
parser.add_argument("--engines", default="duckdb,polars")
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()
verdicts = []


@seed(arguments.seed)
@settings(
    max_examples=arguments.plans,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(st.randoms(use_true_random=True))
def compare(random):
    verdicts.append(found := disagreement(generate(random), arguments.engines.split(",")))
    if found:
        print(f"{found}\n", flush=True)


compare()
failed = sum(map(bool, verdicts))
print(f"{len(verdicts)} plans on {arguments.engines}: {failed} disagreements")
raise SystemExit(bool(failed))
