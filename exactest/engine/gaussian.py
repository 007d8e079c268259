def conditional(*a):
    return None
