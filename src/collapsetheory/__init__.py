"""What deep classifiers converge to: closed forms, proofs, and training to check them."""

from collapsetheory._errors import InputError
from collapsetheory.theory import *
