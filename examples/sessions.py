"""Cuts a click stream into sessions: a visitor's clicks belong together until a long pause.

etlantic run examples/sessions.py:sessions --input clicks=examples/data/clicks.csv --param pause_minutes=30
"""

from dataclasses import dataclass
from datetime import datetime

import etlantic as et
from etlantic import Input, Output, Parameter, Window
from etlantic import functions as F


@dataclass
class Click:
    click_id: int
    visitor: str
    at: datetime
    page: str


@dataclass
class Session:
    visitor: str
    number: int
    started: datetime
    seconds: int
    pages: list[str]


@et.transformation
def sessions(clicks: Input[Click], pause_minutes: Parameter[int] = 30) -> Output[Session]:
    # The id settles the order of clicks within one second, so every engine lists the pages alike.
    in_time = Window.partitionBy("visitor").orderBy("at", "click_id")
    clicks = clicks.withColumn("second", F.unix_timestamp("at"))
    continues = clicks.second - F.lag("second").over(in_time) <= pause_minutes * 60
    return (
        clicks.withColumn("number", F.sum(F.when(continues, 0).otherwise(1)).over(in_time))
        .orderBy("at", "click_id")
        .groupBy("visitor", "number")
        .agg(
            F.min("at").alias("started"),
            (F.max("second") - F.min("second")).alias("seconds"),
            F.collect_list("page").alias("pages"),
        )
        .orderBy("visitor", "number")
    )
