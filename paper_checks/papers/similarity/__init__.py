"""Similarity of representations.

What Raghu et al. (2017) found with SVCCA, and Kornblith et al. (2019) with CKA.
"""
