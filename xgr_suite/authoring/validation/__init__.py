"""Finding faults in tests, bundles and mocks without running them."""

from xgr_suite.authoring.validation.findings import Finding
from xgr_suite.authoring.validation.report import Report, validate

__all__ = ["Finding", "Report", "validate"]
