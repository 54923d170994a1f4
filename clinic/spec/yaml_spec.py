"""The spec as YAML, in both directions."""

from pathlib import Path

import msgspec
import yaml

from clinic.documents import convert, read_yaml
from clinic.errors import ClinicError
from clinic.spec.model import Spec


def read_yaml_spec(path: Path) -> Spec:
    spec = convert(read_yaml(path), Spec, path)
    written, spec.datasets = spec.datasets, {}
    for name, dataset in written.items():
        if spec.datasets.setdefault(name.upper(), dataset) is not dataset:
            raise ClinicError(f"{path}: more than one dataset is named {name.upper()}. Remove one.")
        dataset.keys = [key.upper() for key in dataset.keys]
        for variable in dataset.variables:
            variable.name = variable.name.upper()
            variable.source = variable.source and variable.source.upper()
            for rule in variable.rules:
                rule.source = rule.source and rule.source.upper()
    return spec


def spec_yaml(spec: Spec) -> str:
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return yaml.dump(msgspec.to_builtins(spec), Dumper=dumper, sort_keys=False, allow_unicode=True, width=120)
