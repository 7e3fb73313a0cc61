"""Diagrams made by program, and the networks that are learned from them.

Points are complex numbers here, x + iy with y down, and a capital letter is about one unit high.
"""
