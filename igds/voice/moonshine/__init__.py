"""Moonshine, a small transformer that transcribes English, as the built-in engine's second opinion.

Alone it would be a poor recogniser of commands: it has no word times, misspells rare words and
rambles on short ones. But its mistakes are not PocketSphinx's. Jeffries et al., arXiv:2410.15608.
"""
