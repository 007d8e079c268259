def conditional(*a):
    raise NotImplementedError


def mean_over_observed(*a):
    return None
