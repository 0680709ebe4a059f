"""Notices two files that are out of step, says where they part, and pairs them up again."""
