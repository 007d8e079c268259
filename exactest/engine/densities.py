def mean(network, factors):
    raise NotImplementedError
