"""The linear maps that read a model's layers, and the one that classifies.

calls         hands over each linear map of a forward pass
glances       a few rows of a tensor, by which it is recognised elsewhere
finder        which map reads which layer, and which one gives the class scores
predictions   the highest of those scores
"""
