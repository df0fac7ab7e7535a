"""This project's own findings.

Claims that were derived or first tested here, and questions that a paper leaves open.
"""
