"""Rates as Markdown tables, ready for the docs."""


def print_table(title, columns, rows):
    """Print `(name, shares)` rows as they come, and return each row's shares by its name."""
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    printed = {}
    for name, shares in rows:
        printed[name] = list(shares)
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in printed[name])} |", flush=True)
    return printed
