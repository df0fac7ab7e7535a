"""The network and the learners' objectives, written again for autograd on explicit patches."""

import torch
from torch.nn.functional import cross_entropy


def oracle_logits(weight, inputs, setting):
    q, t = setting.power, setting.threshold
    z = torch.einsum("npd,krd->nkrp", inputs, weight).relu()
    return torch.where(z < t, z**q / (q * t ** (q - 1)), z - (1 - 1 / q) * t).sum((2, 3))


def oracle_objective(logits, labels, targets, setting, lr=None, push_lr=0.0, temperature=None):
    objective = (setting.lr if lr is None else lr) * cross_entropy(logits, labels)
    if temperature:
        return objective + push_lr * temperature**2 * cross_entropy(logits / temperature, targets)
    capped = torch.minimum(logits / setting.cap, torch.tensor(1.0))
    gap = (targets - (setting.beta * capped).softmax(1)).relu().detach()
    pushed = setting.cap * capped if setting.gate else logits
    return objective - push_lr * (gap * pushed).sum(1).mean()
