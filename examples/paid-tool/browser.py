#!/usr/bin/env python3
"""Stands in for a person at a browser, who logs in as acme and consents. Usage: browser.py URL"""

import re
import sys
import urllib.request

browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
page = browser.open(sys.argv[1])
while form := re.search(r'name="prompt" value="(\w+)"', page.read().decode()):
    page = browser.open(page.url, f"prompt={form[1]}&login=acme&password=any".encode())
