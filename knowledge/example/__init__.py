"""disputa: example documents

The line above keeps this folder out of the index of any folder around it.
"""
