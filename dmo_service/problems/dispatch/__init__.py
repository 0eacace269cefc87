"""Real-time economic and emission dispatch, on standard test fleets."""

from dmo_service.problems.dispatch.fleet import SIX_UNITS, TEN_UNITS, Fleet
from dmo_service.problems.dispatch.model import Dispatch
from dmo_service.problems.dispatch.series import dispatch_contexts

__all__ = ["SIX_UNITS", "TEN_UNITS", "Dispatch", "Fleet", "dispatch_contexts"]
