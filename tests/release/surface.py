"""Prints each name of `outcome_bench.api`, with its public members or its arguments."""

import inspect
import json

from outcome_bench import api


def parts(thing):
    if not inspect.isclass(thing):
        return list(inspect.signature(thing).parameters) if inspect.isfunction(thing) else []
    ours = [base for base in thing.__mro__ if base.__module__.startswith("outcome_bench")]
    names = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}
    return [name for name in names if not name.startswith("_")]


print(json.dumps({name: parts(getattr(api, name)) for name in dir(api)}))
