from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """A value that the API takes or returns as it is."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
