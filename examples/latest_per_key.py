"""The current state of each account, from a log of changes that arrive in any order.

etlantic run examples/latest_per_key.py:current_accounts --input changes=examples/data/account_changes.csv
"""

from dataclasses import dataclass
from datetime import datetime

import etlantic as et
from etlantic import Input, Output, Window
from etlantic import functions as F


@dataclass
class Change:
    change_id: int
    account_id: int
    changed_at: datetime | None
    plan: str | None
    closed: bool


@dataclass
class Account:
    account_id: int
    plan: str | None
    changed_at: datetime | None


@et.transformation
def current_accounts(changes: Input[Change]) -> Output[Account]:
    # A descending key puts nulls last, so an undated change loses. The id breaks ties.
    newest_first = Window.partitionBy("account_id").orderBy(F.desc("changed_at"), F.desc("change_id"))
    return (
        changes.withColumn("recency", F.row_number().over(newest_first))
        .filter((F.col("recency") == 1) & ~F.col("closed"))
        .select("account_id", "plan", "changed_at")
        .orderBy("account_id")
    )
