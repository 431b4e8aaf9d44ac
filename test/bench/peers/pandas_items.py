"""pandas' side of the SQL cases: the items of spiders/flat-item.mjs, built by column, then to_sql.

Usage: python3 pandas_items.py SQLALCHEMY_URL COUNT SEED
"""
import sys

import numpy as np
import pandas as pd
from sqlalchemy import create_engine

url, count, seed = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
ids = np.arange(count)
frame = pd.DataFrame({
    "id": ids,
    "name": [f"Product {seed}-{number}" for number in range(count)],
    "price": (ids * 7919 + seed) % 100_000 / 100,
    "in_stock": ids % 3 > 0,
    "url": [f"https://shop.example/product/{number}" for number in range(count)],
})
frame.to_sql("items", create_engine(url), index=False, chunksize=10_000)
