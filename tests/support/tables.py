"""CREATE TABLE statements for any connector."""

from collections.abc import Mapping

Options = Mapping[str, object]


def create_table(name: str, columns: str, *options: Options) -> str:
    """Later options overrule earlier ones, and None removes one."""
    merged = {key: value for more in options for key, value in more.items()}
    pairs = ",\n".join(f"  '{k}' = '{v}'" for k, v in merged.items() if v is not None)
    return f"CREATE TABLE {name} ({columns}) WITH (\n{pairs}\n);\n"
