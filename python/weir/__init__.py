"""Flink SQL in this process.

with weir.Session() as session:
    session.create_table("orders", data_frame)
    totals = session.query("SELECT shop, price * 2 FROM orders").to_pandas()
"""

from weir._errors import DataError, Error, ExternalError, SqlError
from weir._library import lib as _lib
from weir._result import Result
from weir._session import Session

__all__ = ["DataError", "Error", "ExternalError", "Result", "Session", "SqlError"]
__version__: str = _lib.weir_version().decode()
