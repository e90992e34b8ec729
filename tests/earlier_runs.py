"""Folders as a run leaves them, without the work."""

from foveate.runs import provenance, records


def leave_run(folder, command, *names, **options):
    with provenance.recorded(folder, command, **options) as scratch:
        for name in (*names, records.result_file(command)):
            (scratch / name).parent.mkdir(exist_ok=True)
            (scratch / name).write_text(records.to_json({"by": command}))
