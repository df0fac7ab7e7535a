"""Angular-KD.

Distillation from one teacher with several heads (arXiv 2510.22480).
"""
