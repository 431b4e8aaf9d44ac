"""pandas' side of the tables case. Threads download ahead, so the parser never waits.

Usage: python3 pandas_tables.py ORIGIN PAGES OUT.jsonl
"""
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

import pandas as pd

origin, pages, output = sys.argv[1:]


def download(page):
    with urlopen(f"{origin}/{page}.html") as response:
        return response.read()


with ThreadPoolExecutor(8) as pool:
    frames = [pd.read_html(body, flavor="lxml", encoding="utf-8")[0] for body in pool.map(download, range(int(pages)))]
pd.concat(frames).to_json(output, orient="records", lines=True, force_ascii=False)
