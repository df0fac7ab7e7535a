"""What every other package shares: errors, argument checks, array types, files and devices.

It is not for users. Inside collapsetheory, each of its modules may be imported from anywhere.
"""
