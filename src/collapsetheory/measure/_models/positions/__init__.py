"""Reading a model whose tokens or pixels each have a class.

targets     the label of each position, and which positions count
sequences   which layers and masks have the labels' positions, where there are several sequences
placement   where a layer's positions lie among the labelled ones
reader      from a batch to each layer's rows and their labels
"""
