"""Random expressions of a wanted kind, as source text. In a form, each <kind> stands for an operand of that kind."""

import re

from tests.generated import values

KINDS = {
    "bool": ["boolean"],
    "int": ["tinyint", "int", "bigint"],
    "float": ["float", "double"],
    "dec": ["decimal(5,2)", "decimal(18,4)", "decimal(38,18)"],
    "str": ["string"],
    "date": ["date"],
    "naive": ["timestamp_ntz"],
    "zoned": ["timestamp"],
    "ints": ["array<int>"],
    "strs": ["array<string>"],
    "map": ["map<string,int>"],
    "struct": ["struct<n:int,s:string>"],
}
GROUPS = {
    "num": ["int", "int", "float", "dec"],
    "exact": ["int", "dec"],
    "time": ["date", "naive", "zoned"],
    "list": ["ints", "strs"],
    "atom": ["bool", "int", "float", "dec", "str", "date", "naive", "zoned"],
    "any": [*KINDS, "int", "int", "str", "str", "bool", "dec", "float"],
}
CHOICES = {
    "k": ["0", "1", "2", "3"],
    "n": ["-2", "-1", "0", "1", "2", "5"],
    "compare": ["==", "!=", "<", "<=", ">", ">="],
    "plus": ["+", "-", "*"],
    "cast": ["cast", "try_cast", "try_cast"],
    "width": ["'tinyint'", "'int'", "'bigint'"],
    "digits": ["'decimal(5,2)'", "'decimal(20,0)'", "'decimal(38,10)'"],
    "like": ["'a%'", "'%b'", "'_'", "'%a%b%'", "''"],
    "regex": ["'a+'", "'[^,]+'", r"r'\d'", "'(?i)^a'", r"r'\s+'", "'b$'"],
    "field": ["year", "month", "quarter", "dayofmonth", "dayofweek", "weekofyear", "dayofyear"],
    "unit": ["'year'", "'month'", "'week'", "'quarter'"],
    "zone": ["'America/New_York'", "'Asia/Kolkata'"],
}

FORMS = {
    "bool": """
        (<num> <compare> <num>); (<str> <compare> <str>); (<date> <compare> <time>); (<ints> <compare> <ints>)
        (<bool> & <bool>); (<bool> | <bool>); (~<bool>); <any>.isNull(); <any>.isNotNull(); <num>.eqNullSafe(<num>)
        <num>.isin(1, 2, None); <str>.isin('a', ''); <int>.isin(<int>, 3); <num>.between(<num>, <num>); F.isnan(<float>)
        <str>.contains(<str>); <str>.startswith(<str>); <str>.endswith(<str>); <str>.like(<like>); <str>.ilike(<like>)
        <str>.rlike(<regex>); <str>.try_cast('boolean'); <num>.cast('boolean'); (<struct> == <struct>)
        F.array_contains(<ints>, <int>); F.arrays_overlap(<strs>, <strs>); F.exists(<ints>, lambda x: x > <int>)
        F.forall(<ints>, lambda x: x + 1 > 1); F.map_contains_key(<map>, <str>)""",
    "int": """
        (<int> <plus> <int>); (<int> <plus> <int>); (<int> % <int>); (-<int>); F.abs(<int>); F.pmod(<int>, <int>)
        F.try_add(<int>, <int>); F.try_multiply(<int>, <int>); F.round(<int>, -1); F.floor(<float>); F.ceil(<int>)
        <num>.<cast>(<width>); <str>.<cast>(<width>); <bool>.cast('int'); F.length(<str>); F.instr(<str>, 'a')
        F.ascii(<str>); F.<field>(<time>); F.hour(<zoned>); F.minute(<naive>); F.datediff(<date>, <date>)
        F.unix_timestamp(<zoned>); F.size(<list>); F.get(<ints>, <n>); F.try_element_at(<ints>, F.lit(-1)); <ints>[0]
        F.array_max(<ints>); F.array_position(<ints>, 3); <map>['a']; <struct>['n']
        F.aggregate(<ints>, F.lit(0), lambda total, x: total + x)""",
    "float": """
        (<float> <plus> <num>); (<int> / <int>); (<num> / <float>); (<float> % <float>); (-<float>); F.abs(<float>)
        F.try_divide(<float>, <num>); F.sqrt(<num>); F.round(<float>, <n>); F.bround(<float>); F.sign(<num>)
        F.nanvl(<float>, <float>); <num>.cast('double'); <num>.cast('float'); <str>.<cast>('double')
        F.months_between(<date>, <date>)""",
    "dec": """
        (<dec> <plus> <exact>); (<exact> <plus> <dec>); (<dec> / <exact>); (<exact> % <dec>); (-<dec>); F.abs(<dec>)
        F.try_divide(<dec>, <exact>); F.round(<dec>, <n>); F.floor(<dec>); F.ceil(<dec>); <num>.<cast>(<digits>)
        <str>.<cast>(<digits>)""",
    "str": """
        F.upper(<str>); F.lower(<str>); F.initcap(<str>); F.trim(<str>); F.ltrim(<str>); F.reverse(<str>); F.md5(<str>)
        F.concat(<str>, <str>); F.concat_ws('-', <str>, <str>, <strs>); F.substring(<str>, <k>, <k>)
        F.left(<str>, <int>); F.right(<str>, <int>); F.lpad(<str>, <k>, 'xy'); F.rpad(<str>, 4, '_')
        F.repeat(<str>, <k>)
        F.replace(<str>, <str>, <str>); F.translate(<str>, 'ab', 'x'); F.substring_index(<str>, ',', <n>)
        F.regexp_replace(<str>, <regex>, '-'); F.regexp_extract(<str>, <regex>, 0); <atom>.cast('string')
        F.date_format(<time>, 'yyyy/MM/dd HH:mm'); F.array_join(<strs>, ','); F.get(<strs>, <k>); <struct>['s']
        F.to_json(<struct>); F.get_json_object(<str>, '$.a')""",
    "date": """
        F.date_add(<date>, <n>); F.add_months(<date>, <n>); F.last_day(<date>); F.trunc(<date>, <unit>)
        F.next_day(<date>, 'Mon'); <time>.cast('date'); <str>.<cast>('date')""",
    "naive": "<time>.cast('timestamp_ntz'); <str>.try_cast('timestamp_ntz')",
    "zoned": """
        <time>.cast('timestamp'); F.date_trunc(<unit>, <zoned>); F.date_trunc('hour', <zoned>)
        F.from_utc_timestamp(<zoned>, <zone>); F.to_utc_timestamp(<zoned>, <zone>); <str>.try_cast('timestamp')""",
    "ints": """
        F.array(<int>, <int>); F.array_distinct(<ints>); F.array_sort(<ints>); F.sort_array(<ints>, False)
        F.concat(<ints>, <ints>); F.slice(<ints>, 1, <k>); F.array_union(<ints>, <ints>); F.array_except(<ints>, <ints>)
        F.array_intersect(<ints>, <ints>); F.array_remove(<ints>, 3); F.array_append(<ints>, <int>); F.reverse(<ints>)
        F.array_compact(<ints>); F.transform(<ints>, lambda x: x <plus> <int>); F.filter(<ints>, lambda x: x > <int>)
        F.transform(<strs>, lambda x, i: F.length(x) + i); F.zip_with(<ints>, <ints>, lambda x, y: x - y)
        F.map_values(<map>); F.flatten(F.array(<ints>, <ints>))""",
    "strs": """
        F.array(<str>, <str>); F.split(<str>, ','); F.array_distinct(<strs>); F.array_sort(<strs>); F.map_keys(<map>)
        F.transform(<strs>, lambda x: F.upper(x)); F.transform(<ints>, lambda x: x.cast('string'))""",
    "map": """
        F.create_map(F.lit('a'), <int>); F.map_filter(<map>, lambda k, v: v > <int>)
        F.transform_values(<map>, lambda k, v: v + 1)""",
    "struct": "F.struct(<int>.alias('n'), <str>.alias('s')); <struct>.withField('s', <str>)",
}
ANY_KIND = "F.when(<bool>, <same>).otherwise(<same>); F.when(<bool>, <same>); F.coalesce(<same>, <same>)"
ORDERED_KIND = "F.greatest(<same>, <same>); F.least(<same>, <same>); F.nullif(<same>, <same>)"


def split(forms):
    return [form.strip() for form in re.split(r"[;\n]", forms) if form.strip()]


def kind_of(found):
    if found.kind == "list":
        return {"integer": "ints", "string": "strs"}.get(found.element.kind)
    if found.kind == "datetime":
        return "zoned" if found.zone else "naive"
    names = {"boolean": "bool", "integer": "int", "decimal": "dec", "string": "str", "object": "struct"}
    return names.get(found.kind, found.kind)


class Expressions:
    def __init__(self, random, fields):
        self.random = random
        self.columns = {}
        for field in fields:
            self.columns.setdefault(kind_of(field.type), []).append(field.name)

    def kind(self, group):
        """A kind of the group, usually one that the frame has."""
        kinds = GROUPS.get(group, [group])
        present = [kind for kind in kinds if kind in self.columns]
        return self.random.choice(present if present and self.random.random() < 0.85 else kinds)

    def of(self, group, depth):
        random, kind = self.random, self.kind(group)
        if depth > 0 and random.random() < 0.75:
            general = split(ANY_KIND) + (split(ORDERED_KIND) if kind in GROUPS["atom"] else [])
            form = random.choice(general if random.random() < 0.2 else split(FORMS[kind]))
            return self.fill(form.replace("<same>", f"<{kind}>"), depth - 1)
        if kind in self.columns and random.random() < 0.85:
            return f"F.col('{random.choice(self.columns[kind])}')"
        if kind in ("map", "struct"):
            return self.fill(split(FORMS[kind])[0], 0)
        name = random.choice(KINDS[kind])
        return f"F.lit({'None' if random.random() < 0.05 else values.value(random, name)}).cast('{name}')"

    def fill(self, form, depth):
        def operand(found):
            return self.random.choice(CHOICES[found[1]]) if found[1] in CHOICES else self.of(found[1], depth)

        return re.sub(r"<(\w+)>", operand, form)
