"""Reading the layers of torch models. Every module here needs torch.

`readers` turn a batch into one matrix for each layer, and `positions` does so where each token or
pixel has a label. They draw on the other modules:

    batches      what a batch holds
    arguments    which of its entries the model is given
    runner       the forward pass, on the model's device and in its type
    layers       the names of a model's modules, and which of them were chosen
    hooks        hand over the layers' tensors during a pass
    samples      whether a layer has the samples on its first axis
    axes         which axis holds a layer's features
    masks        which of its positions are padding
    pooling      from positions to rows
    heads        the linear maps that read layers, and the one that classifies
    state        evaluation mode, and a copy of a model with other weights
    nested       the tensors inside tuples, lists and dictionaries
"""
