"""From a batch to one matrix for each chosen layer of a model.

base       what every reader shares: the forward pass, and which layers it gives
rows       the reader of whole samples, and of positions without labels
labelled   layers with their labels and the model's predictions, for collapse
pairing    two models with a loader each, for similarity
"""
