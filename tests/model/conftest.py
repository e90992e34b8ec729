import pytest

from foveate_model.formats.reading import ReadOptions, read_instance
from foveate_model.support.errors import InputError


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Save text or bytes under a name, which may end in #k, and read the problem in it."""
    folder = tmp_path_factory.mktemp("problems")

    def save_and_read(name, content, **options):
        raw = content.encode() if isinstance(content, str) else content
        (folder / name.partition("#")[0]).write_bytes(raw)
        return read_instance(folder / name, ReadOptions(**options))

    return save_and_read


@pytest.fixture(scope="session")
def refusal(read):
    """The message with which a file is refused, once it is seen to be one line naming the file."""

    def message(name, content, **options):
        with pytest.raises(InputError) as caught:
            read(name, content, **options)
        text = str(caught.value)
        assert "\n" not in text
        return text[text.index(name.partition("#")[0]) :]

    return message
