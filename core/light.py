"""What to say where the light install lacks a package."""

LEFT_OUT = frozenset(
    """huggingface_hub matplotlib peft pyarrow pycocoevalcap sentencepiece stanza timm torch torchvision
    transformers""".split()  # noqa: SIM905
)
WHOLE_INSTALL = "`pip install .` in capt's folder"


def lacking_package(error: BaseException | None) -> str | None:
    """The one of those whose absence is the error, or its cause."""
    while error and not isinstance(error, ModuleNotFoundError):
        error = error.__cause__
    name = (error.name or "").partition(".")[0] if isinstance(error, ModuleNotFoundError) else None
    return name if name in LEFT_OUT else None


def advice_on(package: str) -> str:
    return f"This needs {package}, which the light install leaves out. Run {WHOLE_INSTALL}."
