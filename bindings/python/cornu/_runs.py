"""Operations and flows with all of the command's flags, such as output, resume and report."""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ._catalog import find_descriptor
from ._context import Context
from ._job import FLOW, Job
from ._progress import Progress, reporting
from ._results import outputs_by_name
from ._settings import attach, input_of
from ._source import Files, Images, as_source
from ._table import FilePath, TableLike, as_table, is_table
from ._values import as_text, field_text


class JobSummary(NamedTuple):
    frames: int
    skipped: int  # damaged, and named in warnings


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def run_job(
    operation: str | Callable[..., object],
    inputs: Images | TableLike = (),
    *,
    output: FilePath,
    progress: Progress = None,
    **flags: object,
) -> JobSummary:
    """Runs an operation into files as the command does, with any of the command's flags.

    That brings reports, resuming, several devices and the parameter file:

        cornu.run_job("holo.detect", "run2.cine", config="run1.csv.json", output="run2.csv")

    Inputs may be whatever the operation's function takes. Ctrl-C is the regular end of a live one.
    """
    descriptor = find_descriptor(operation)
    parameters = {field.argument: field for field in descriptor.parameters}
    ports = {port.argument: port for port in descriptor.other_inputs}
    with reporting(progress, descriptor.name) as report, Job(Context(), descriptor.name) as job:
        job.report = report
        job.set("output", os.fspath(output))
        for name, value in flags.items():
            if value is None:
                continue
            if name in parameters:
                job.set(parameters[name].name, field_text(parameters[name], value))
            elif name in ports and not _is_path(value):
                attach(job, ports[name].name, input_of(ports[name], value))
            else:
                job.set(name, as_text(value))
        if not (isinstance(inputs, list | tuple) and not inputs):
            attach(job, None, as_table(inputs) if is_table(inputs) else as_source(inputs))
        job.end_live_input_at_interrupt()
        job.run()
        return JobSummary(job.count("done") or 0, job.count("skipped") or 0)


def set_up_flow(job: Job, flow: FilePath | Mapping[str, Any], values: Mapping[str, Any]) -> None:
    if isinstance(flow, Mapping):
        job.set("text", json.dumps(flow, default=os.fspath))
    else:
        job.add_input(os.fspath(flow))
    for name, value in values.items():
        if "." in name:
            job.set(name, as_text(value))
        elif is_table(value):
            attach(job, name, as_table(value))
        else:
            source = as_source(value)
            attach(job, name, source.opened() if isinstance(source, Files) else source)
    job.request(None)


def run_flow(
    flow: FilePath | Mapping[str, Any],
    values: Mapping[str, Any] | None = None,
    *,
    progress: Progress = None,
    **flags: object,
) -> dict[str, Any]:
    """Runs a flow as `cornu run` does, and gives what reached each of its `output` nodes.

        cornu.run_flow("edges.json", {"frames": stack, "blur.sigma": 2})["edges"]

    flow: its file, or its JSON as a dict, whose paths are relative to the current folder.
    values: NODE.PARAMETER replaces a value. NODE gives frames or a table to a node of the type
        input, read or read_table.
    flags: those of the command, such as steps, device, resume and report.
    """
    with reporting(progress, FLOW) as report, Job(Context(), FLOW) as job:
        job.report = report
        for name, value in flags.items():
            if value is not None:
                job.set(name, as_text(value))
        set_up_flow(job, flow, values or {})
        job.end_live_input_at_interrupt()
        return outputs_by_name(job.results())
