"""Receipts for the Agent2Agent protocol, for `a2a-sdk`."""

from ._agent import advertise, sign
from ._checker import Answer, Checker

__all__ = ["Answer", "Checker", "advertise", "sign"]
