"""Secrets: `policy` says which values are secret, and `masking` takes them out of any text.

Checks are judged on the real values. Masking comes afterwards, on the way to a file, a screen or
another model.
"""

from xgr_suite.secrets.masking import CUT, MASK, Masker, cut, masker_of
from xgr_suite.secrets.policy import refuse_keys, secrets_in, secrets_in_request, without_secrets

__all__ = [
    "CUT",
    "MASK",
    "Masker",
    "cut",
    "masker_of",
    "refuse_keys",
    "secrets_in",
    "secrets_in_request",
    "without_secrets",
]
