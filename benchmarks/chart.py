"""Draws each job's ratio as a dot, one colour per engine."""

COLOURS = {"duckdb": "#b8860b", "polars": "#1f6fd0", "spark": "#c2410c"}
LEFT, TOP, WIDTH, ROW, LARGEST = 80, 50, 520, 17, 2.0


def svg(ratios):
    """`ratios` maps each engine to the ratio of each job."""
    jobs = list(next(iter(ratios.values())))
    bottom = TOP + ROW * len(jobs)

    def x(ratio):
        return round(LEFT + WIDTH * min(ratio, LARGEST) / LARGEST)

    parts = [
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="18">Time over hand-written code (lower is faster)</text>',
    ]
    for tick in (0, 0.5, 1, 1.5, 2):
        colour = "#333" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x(tick)} {TOP - 10}V{bottom}" stroke="{colour}"/>')
        parts.append(
            f'<text x="{x(tick)}" y="{bottom + 16}" text-anchor="middle">{tick}{"+" * (tick == LARGEST)}</text>'
        )
    for row, job in enumerate(jobs):
        parts.append(f'<text x="{LEFT - 8}" y="{TOP + ROW * row + 4}" text-anchor="end">{job}</text>')
    for number, (engine, by_job) in enumerate(ratios.items()):
        colour = COLOURS[engine]
        parts.append(f'<text x="{LEFT + 330 + 65 * number}" y="18" fill="{colour}">● {engine}</text>')
        for row, job in enumerate(jobs):
            parts.append(f'<circle cx="{x(by_job[job])}" cy="{TOP + ROW * row}" r="4" fill="{colour}" opacity="0.8"/>')
    size = f'width="{LEFT + WIDTH + 30}" height="{bottom + 28}" font-family="sans-serif" font-size="12"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>\n' + "\n".join(parts) + "\n</svg>\n"
