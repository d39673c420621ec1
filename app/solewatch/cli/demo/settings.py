"""Settings that the environment cannot reach."""

from pathlib import Path

from pydantic_settings import BaseSettings, PydanticBaseSettingsSource

from solewatch.cli.demo import cast
from solewatch.core.settings import Settings


class _OnlyAsGiven(Settings):
    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return (init_settings,)


def demo_settings(folder: Path) -> Settings:
    """With no variable and no `.env`, no real database, bucket, mail server or webhook is known."""
    name = cast.invented(cast.CLINIC)
    return _OnlyAsGiven(
        _env_file=None, data_dir=folder, clinic_name=name, clinic_phone=cast.CLINIC_PHONE
    )
