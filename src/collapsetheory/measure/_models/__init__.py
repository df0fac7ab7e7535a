"""Reading the layers of torch models. Only `calls` may be imported without torch.

`reader` turns a batch into one matrix for each layer. It draws on the other modules:

    batches      what a batch holds, and how the model is called with it
    layers       the names of a model's modules, and which of them were chosen
    hooks        a forward pass that hands over the layers' tensors
    samples      whether a layer has the samples on its first axis
    axes         which axis holds a layer's features
    padding      the signs that a batch is padded
    masks        which of those signs belongs to which layer
    pooling      from positions to rows
    classifier   the `Linear` modules that read layers, and the one that classifies
    state        evaluation mode, and a copy of a model with other weights
    nested       the tensors inside tuples, lists and dictionaries
"""
