"""The parts of ``collapsetheory multiview``. They load torch, so the command imports them late."""
