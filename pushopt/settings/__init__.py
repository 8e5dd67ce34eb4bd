"""Every setting, declared once with its default, limits and help text.

One declaration serves the flag, the TOML key, the Python keyword and the reference page. Nothing
here imports numba or NumPy, so `--help` is quick.
"""
