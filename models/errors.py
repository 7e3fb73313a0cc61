"""What the library raises for input that it cannot use. Each message names the cause."""


class InkError(ValueError):
    """Ink, or a file of it, that cannot be used."""


class ModelError(ValueError):
    """A model folder that cannot be read or written."""


class IndexFolderError(ValueError):
    """An index folder that cannot be read or written."""


class TrainingError(ValueError):
    """Why a model cannot be trained from what was given."""


class OptionError(ValueError):
    def __init__(self, option: str, reason: str) -> None:
        super().__init__(f"{option}: {reason}")
        self.option = option


class UnknownLabelError(OptionError):
    pass
