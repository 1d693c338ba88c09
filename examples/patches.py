"""Applies JSON patches to profiles: an absent key keeps the old value, and null clears it.

etlantic run examples/patches.py:apply_patches \
    --input profiles=examples/data/profiles.csv --input patches=examples/data/patches.jsonl
"""

import attrs

import etlantic as et
from etlantic import Input, Missing, Output
from etlantic import functions as F


@attrs.define
class Profile:
    user_id: int
    name: str
    email: str | None
    age: int | None


@attrs.define
class Patch:
    user_id: int
    # A name may be left alone, but never cleared.
    name: str | Missing
    email: str | Missing | None
    age: int | Missing | None


@et.transformation
def apply_patches(profiles: Input[Profile], patches: Input[Patch]) -> Output[Profile]:
    joined = profiles.join(patches, profiles.user_id == patches.user_id, "left")

    def patched(name: str) -> et.Column:
        keep = patches.user_id.isNull() | F.is_missing(patches[name])
        return F.when(keep, profiles[name]).otherwise(patches[name]).alias(name)

    return joined.select(
        profiles.user_id, F.coalesce(patches.name, profiles.name).alias("name"), patched("email"), patched("age")
    ).orderBy("user_id")
