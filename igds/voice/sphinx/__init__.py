"""The built-in engine: PocketSphinx's English model and dictionary, fitted to the room.

The model is searched here rather than by PocketSphinx's decoder, for two things that its API
lacks. In noise the Gaussians must be moved (`room`). And refusing needs the runners-up (`search`),
and each one's fit, frame by frame (`alignment`), to set beside a second `opinion`.
"""
